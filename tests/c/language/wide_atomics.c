// Atomic objects that no instruction handles go through libatomic, as with gcc.
// flags: -latomic
#include <stdatomic.h>

#include "../support/check.h"

typedef unsigned __int128 wide;
#define WIDE(high, low) ((wide)(high) << 64 | (low))

struct pair { void *pointer; long tag; };
struct triple { int a, b, c; };

static struct { long before; _Atomic wide counter; } shared;
static _Atomic long double real = 1.5L;
static _Atomic struct pair top;
static _Atomic struct triple triple;
static _Atomic long double _Complex complex;

static void integers(void) {
    shared.counter = WIDE(1, -1ul);
    CHECK(++shared.counter == WIDE(2, 0));
    CHECK((shared.counter *= 3) == WIDE(6, 0));
    CHECK(atomic_fetch_sub(&shared.counter, 1) == WIDE(6, 0));
    CHECK(atomic_exchange(&shared.counter, WIDE(12, 10)) == WIDE(5, -1ul));
    CHECK(atomic_fetch_and(&shared.counter, WIDE(6, 6)) == WIDE(12, 10));
    CHECK(atomic_fetch_or(&shared.counter, WIDE(1, 1)) == WIDE(4, 2));
    CHECK(atomic_fetch_xor(&shared.counter, WIDE(7, 7)) == WIDE(5, 3));
    wide expected = WIDE(4, 2);
    CHECK(!atomic_compare_exchange_strong(&shared.counter, &expected, 9));
    CHECK(expected == WIDE(2, 4));
    CHECK(atomic_compare_exchange_strong(&shared.counter, &expected, 9) && shared.counter == 9);
    CHECK(__atomic_nand_fetch(&expected, WIDE(2, 0), __ATOMIC_RELAXED) == ~WIDE(2, 0));
    __atomic_store_16(&expected, 7, __ATOMIC_SEQ_CST);
    CHECK(__atomic_load_16(&expected, __ATOMIC_SEQ_CST) == 7);
}

static void other_types(void) {
    CHECK((real += 2) == 3.5L && real == 3.5L);

    top = (struct pair){&top, 1};
    struct pair seen = top;
    CHECK(atomic_compare_exchange_strong(&top, &seen, ((struct pair){0, 2})));
    CHECK(seen.pointer == &top && atomic_load(&top).tag == 2);

    triple = (struct triple){1, 2, 3};
    struct triple old = atomic_exchange(&triple, ((struct triple){4, 5, 6}));
    CHECK(old.a == 1 && old.c == 3);
    CHECK(!atomic_compare_exchange_strong(&triple, &old, old) && old.b == 5);
    CHECK(atomic_compare_exchange_strong(&triple, &old, ((struct triple){7, 8, 9})));
    old = triple;
    CHECK(old.a == 7 && old.c == 9);

    complex = 1 + 2i;
    complex *= 2;
    CHECK(complex == 2 + 4i);
}

int main(void) {
    integers();
    other_types();
    return 0;
}
