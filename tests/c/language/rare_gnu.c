// Corners of GNU C that few programs reach.
// flags: -lm
#include <mm_malloc.h>

#include "../support/check.h"

int original __attribute__((aligned(64), weak)) = 1;
int imitation __attribute__((copy(original))) = 2;
_Static_assert(__alignof__(imitation) == 64, "");

typedef int cell __attribute__((aligned(32)));
typedef int cell;
_Static_assert(_Alignof(cell) == 32, "");

struct unfinished { struct { int inside; } };

__attribute__((error("must fold away"))) void impossible(void);

static int absent __attribute__((weakref("defined_nowhere")));

typedef void *address __attribute__((mode(pointer)));
_Static_assert(sizeof(address) == 8, "");
_Static_assert(__builtin_offsetof(struct { int a; struct { int b, c; } d[2]; }, d->c) == 8, "");
_Static_assert(__builtin_strcmp("ab", "abc") < 0 && __builtin_strncmp("abx", "aby", 2) == 0, "");
_Static_assert(__builtin_memcmp("a\0\377", "a\0b", 3) > 0, "");

int main(void) {
    CHECK(!&absent);
    CHECK(OPAQUE(7 + 13i) / (3 + 5i) == 2 - 1i && OPAQUE(40 + 9i) / (7 - 2i) == 5 + 1i);

    static int named __asm__("named_in_assembly") = 3;
    for (_Static_assert(1, ""); sizeof named == 1;)
        impossible();
    CHECK(named == 3 && (struct unfinished){ .inside = 4 }.inside == 4);

    int evaluated = 0, row[1];
    int (**pointer)[1] = &(__typeof__(evaluated++, (int (*)[evaluated])row)){ &row };
    CHECK(*pointer == &row && evaluated == 1);

    CHECK(__builtin_powi(OPAQUE(2.0), -2) == 0.25 && __builtin_powil(OPAQUE(3.0L), 3) == 27);
    CHECK(__builtin_isnan(__builtin_nan("0X1")) && __builtin_isnan(__builtin_nanf(OPAQUE(""))));
    CHECK(__builtin_assoc_barrier(imitation + 0.5) == 2.5);

    void *memory = _mm_malloc(10, 256);
    CHECK(memory && (unsigned long)memory % 256 == 0);
    _mm_free(memory);
unused: __attribute__((unused))
}
