// The layout and types of _BitInt, and its place in each construct.
// targets: x86_64 aarch64
// flags: -std=gnu23 -Wall -Wextra -Wshadow -Werror -Wno-shift-negative-value
#include "../support/check.h"
#include <limits.h>
#include <stdarg.h>

typedef unsigned _BitInt(256) u256;
typedef _BitInt(100) s100;

#ifdef __x86_64__
static_assert(sizeof(_BitInt(129)) == 24 && alignof(s100) == 8);
#else
static_assert(sizeof(_BitInt(129)) == 32 && alignof(s100) == 16);
#endif
static_assert(sizeof(_BitInt(9)) == 2 && sizeof(_BitInt(33)) == 8 && BITINT_MAXWIDTH == 65535);
static_assert(1wb == 1 && 1uwb && (u256)1 << 200 >> 199 == 2);
#if 255wb != 255
#error
#endif

constexpr u256 prime = ((u256)1 << 255) - 19;
static u256 table[] = {prime + 1, 7};
static const u256 plain = 7;
static u256 twice = plain * 2;
static int count, a;

// What the ABIs pass in their place, with wrong bits beyond each width.
#ifdef __x86_64__
typedef struct { unsigned long low, high; } pair;
#else
typedef struct { alignas(16) unsigned long low; unsigned long high; } pair;
#endif
typedef struct { pair low, high; } quad;

static pair receive(_BitInt(3) small, s100 x, s100 y, s100 z, s100 spilled, _BitInt(50) odd, s100 last, u256 large) {
    CHECK(small == -3 && x == 1 && y == -1 && z == 2 && spilled == 3 && odd == 5 && last == 4 && large >> 192 == 9);
    return (pair){6, 1ul << 40};
}

static void call_as_abi_says(void) {
    typedef s100 Caller(int, pair, pair, pair, pair, long, pair, quad);
    Caller *call = OPAQUE((Caller *)(void (*)(void))receive);
    pair minus_one = {-1ul, (1ul << 36) - 1};
    CHECK(call(0x75, (pair){1, 1ul << 36}, minus_one, (pair){2, 0}, (pair){3, 0}, 5 | 1l << 50, (pair){4, 0}, (quad){.high.high = 9}) == 6);
}

static long gather(_BitInt(3) first, ...) {
    va_list list;
    va_start(list);
    long sum = first + va_arg(list, _BitInt(7));
    sum += va_arg(list, s100) >> 90;
    sum += va_arg(list, u256) >> 250;
    va_end(list);
    return sum;
}

static u256 power(u256 base, u256 exponent, u256 modulus) {
    unsigned _BitInt(512) result = 1, square = base;
    for (; exponent; exponent >>= 1, square = square * square % modulus) {
        if (exponent & 1) result = result * square % modulus;
    }
    return result;
}

static int chosen(s100 wide, unsigned _BitInt(3) narrow) {
    switch (wide) {
    case -((s100)1 << 80):
        switch (narrow) {
        case 7uwb: return 1;
        }
    }
    return 0;
}

int main(void) {
    HAS_TYPE(3wb, _BitInt(3));
    HAS_TYPE(-3uwb, unsigned _BitInt(2));
    HAS_TYPE(1wb + 1, int);
    HAS_TYPE((unsigned _BitInt(32))1 + 1, unsigned);
    HAS_TYPE((_BitInt(33))1 + 1u, _BitInt(33));
    HAS_TYPE(prime + 1.f, float);

    unsigned _BitInt(3) small = OPAQUE(7);
    CHECK(++small == 0 && --small == 7 && small + small == 6 && small + 1 == 8 && chosen(-((s100)1 << 80), small));
    struct { _BitInt(40) field : 5; u256 wide; } record = {.field = -3};
    HAS_TYPE(+record.field, _BitInt(40));
    CHECK(record.field == -3 && !record.wide-- && record.wide == (u256)-1 && (record.wide ?: 0) > 1);
    CHECK(table[(u256)OPAQUE(1)] == 7 && table[count++] - prime == 1 && count == 1 && !a);

    CHECK(gather(-2wb, (_BitInt(7))-60, (s100)-5 << 90, prime) == -36);
    CHECK(power(OPAQUE(2), prime - 1, prime) == 1);

    _Atomic unsigned _BitInt(5) counter = 30;
    counter += 3;
    u256 product;
    CHECK(counter == 1 && __builtin_mul_overflow(table[0], 3, &product) && product == prime - 35);
    CHECK((double)table[0] == 0x1p255 && (u256)OPAQUE(1e30) == 1000000000000000019884624838656uwb);
    call_as_abi_says();
    CHECK(twice == 14 && __imag__ twice == 0);
    CHECK((_Float16)table[1] == 7 && (bool)(table[1] << 200));
}
