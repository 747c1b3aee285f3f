// The layout and types of _BitInt, and its place in each construct.
// targets: x86_64 aarch64
// flags: -std=gnu23 -Wall -Wextra -Wshadow -Werror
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
static int count, a;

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
    CHECK((_Float16)table[1] == 7 && (bool)(table[1] << 200));
}
