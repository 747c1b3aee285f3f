// Built-ins give the same answers folded and at run time.
#include "../support/check.h"
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define BOTH(function, argument, expected) \
    do { \
        static const long folded = function(argument); \
        CHECK(folded == (expected) && function(OPAQUE(argument)) == (expected)); \
    } while (0)

_Static_assert(__builtin_choose_expr(__builtin_constant_p(1 + 2), 1, (void)0), "a constant");
_Static_assert(__has_builtin(__builtin_clz) && !__has_builtin(__builtin_nothing), "feature tests");

int main(void) {
    BOTH(__builtin_clz, 1u, 31);
    BOTH(__builtin_ctzll, 1ULL << 40, 40);
    BOTH(__builtin_popcountl, -1UL, 64);
    BOTH(__builtin_parity, 7u, 1);
    BOTH(__builtin_ffs, 0, 0);
    BOTH(__builtin_ffsl, 8L, 4);
    BOTH(__builtin_clrsb, -1, 31);
    BOTH(__builtin_bswap16, 0x1234, 0x3412);
    BOTH(__builtin_bswap64, 0x0102030405060708, 0x0807060504030201);
    BOTH(abs, -4, 4);
    BOTH(isnan, NAN, 1);
    BOTH(isinf, -HUGE_VALL, -1);
    BOTH(isfinite, INFINITY, 0);
    BOTH(fpclassify, 1e-40f, FP_SUBNORMAL);
    BOTH(fpclassify, 0x1p-16382L, FP_NORMAL);
    BOTH(!!signbit, -0.0L, 1);
    CHECK(isunordered(OPAQUE(NAN), 1) && !islessgreater(OPAQUE(NAN), 1) && isgreater(OPAQUE(2), 1.0));
    CHECK(copysign(OPAQUE(3.0), OPAQUE(-0.0)) == -3 && fabsf(OPAQUE(-2.0f)) == 2 && sqrt(OPAQUE(9.0)) == 3);

    int narrow;
    unsigned char byte;
    uint64_t wide;
    __int128 widest;
    CHECK(__builtin_add_overflow(OPAQUE(INT_MAX), 1, &narrow) && narrow == INT_MIN);
    CHECK(!__builtin_add_overflow(OPAQUE(-1), 256u, &byte) && byte == 255);
    CHECK(__builtin_sub_overflow(OPAQUE(0), 1, &wide) && wide == UINT64_MAX);
    CHECK(__builtin_mul_overflow(OPAQUE(UINT64_MAX), UINT64_MAX, &narrow) && narrow == 1);
    CHECK(!__builtin_umull_overflow(OPAQUE(1UL << 32), (1UL << 32) - 1, &wide));
    CHECK(__builtin_mul_overflow(OPAQUE(UINT64_MAX), UINT64_MAX, &widest));
    CHECK(__builtin_add_overflow_p(OPAQUE(100), 100, (signed char)0));

    int effects = 0;
    CHECK(!__builtin_constant_p(effects++) && effects == 0);
    CHECK(__builtin_expect(OPAQUE(5), effects++) == 5);
    static const size_t length = strlen("four");
    char buffer[8];
    CHECK(length == 4 && memcpy(memset(buffer, 'x', 8), "ab", 2) == buffer && buffer[2] == 'x');
    CHECK(__builtin_object_size(OPAQUE(&buffer[0]), 0) == SIZE_MAX && __builtin_object_size(OPAQUE(&buffer[0]), 2) == 0);
}
