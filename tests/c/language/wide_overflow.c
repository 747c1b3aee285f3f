// Checked arithmetic is exact for any mix of types, also where no type is wider than the operands.
#include <stdckdint.h>

#include "../support/check.h"

typedef __int128 wide;
typedef unsigned __int128 uwide;

#define TOP ((uwide)1 << 127)
#define ALL (~(uwide)0)
#define LEAST ((wide)TOP)

// Once folded, and once at run time.
#define CASE(operation, a, b, type, overflows, expected)                                  \
    do {                                                                                  \
        _Static_assert(__builtin_##operation##_overflow_p(a, b, (type)0) == overflows, ""); \
        type result;                                                                      \
        CHECK(ckd_##operation(&result, OPAQUE(a), OPAQUE(b)) == overflows);               \
        CHECK(result == (type)(expected));                                                \
    } while (0)

int main(void) {
    CASE(add, ALL, -1, uwide, 0, ALL - 1);
    CASE(add, ALL, 1, wide, 1, 0);
    CASE(add, TOP, LEAST, char, 0, 0);
    CASE(add, LEAST, LEAST, uwide, 1, 0);
    CASE(add, TOP, -1L, wide, 0, TOP - 1);
    CASE(sub, 0, TOP, wide, 0, LEAST);
    CASE(sub, -1, TOP, wide, 1, TOP - 1);
    CASE(sub, 0, LEAST, uwide, 0, TOP);
    CASE(sub, (uwide)3, (uwide)5, short, 0, -2);
    CASE(sub, (uwide)3, (uwide)5, unsigned, 1, -2);
    CASE(mul, TOP, -1, wide, 0, LEAST);
    CASE(mul, LEAST, -1, wide, 1, LEAST);
    CASE(mul, LEAST, -1, uwide, 0, TOP);
    CASE(mul, LEAST, 2U, long, 1, 0);
    CASE(mul, ALL, 0, signed char, 0, 0);
    CASE(mul, (uwide)0, -7, unsigned, 0, 0);
    CASE(mul, ALL, -1, int, 1, 1);
    CASE(mul, -3L, 5UL, uwide, 1, -15);
}
