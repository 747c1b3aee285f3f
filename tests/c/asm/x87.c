// Operands on the x87 stack. Each statement runs more often than the stack is deep, so one that
// left anything there would end in a NaN.
// targets: x86_64
#include <fenv.h>
#include "../support/check.h"

static long double root(long double x) {
    long double result;
    asm("fsqrt" : "=t"(result) : "0"(x));
    return result;
}

static double scaled(double x, double exponent) {
    asm("fscale" : "+t"(x) : "u"(exponent));
    return x;
}

static float product(float x, long double y) {
    float result;
    asm("fmulp" : "=t"(result) : "0"(x), "u"(y) : "st(1)");
    return result;
}

static long double plus(long double x, long double y) {
    asm("fadd %1, %0" : "+t"(x) : "f"(y));
    return x;
}

static int rounded(long double x) {
    int result;
    asm("fistpl %0" : "=m"(result) : "t"(x) : "st");
    return result;
}

int main(void) {
    for (int round = 0; round < 20; round++) {
        long double fraction, exponent;
        asm("fxtract" : "=t"(fraction), "=u"(exponent) : "0"(OPAQUE(12.0L)));
        CHECK(fraction == 1.5 && exponent == 3);
        asm("fxtract" : "=t"(fraction), "=u"(exponent) : "0"(OPAQUE(20.0L)));
        CHECK(exponent == 4);
        CHECK(root(OPAQUE(16.0L)) == 4 && scaled(3, OPAQUE(2.0)) == 12);
        CHECK(product(1.5f, OPAQUE(4.0L)) == 6 && plus(1, OPAQUE(2.0L)) == 3);
        CHECK(rounded(OPAQUE(6.75L)) == 7);
    }
    // Nor has anything been popped twice.
    CHECK(!fetestexcept(FE_INVALID));
    return 0;
}
