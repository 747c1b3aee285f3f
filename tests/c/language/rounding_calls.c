// The functions that round in the current mode do so for constants too, also without -frounding-math.
// The others give one result in every mode, and are quiet about a NaN.
// flags: -lm
#include <fenv.h>
#include <float.h>
#include <math.h>

#include "../support/check.h"

static inline long nearest(double x) { return lrint(x); }

__attribute__((noipa)) static double floor_if_asked(double x, const int *asked, int count) {
    double result = 0;
    for (int i = 0; i < count; i++)
        if (asked[i]) result = floor(x);
    return result;
}

static void whole_numbers_raise_nothing(void) {
    static const volatile double wholes[] = {DBL_MAX, -DBL_MAX, 1e300, 0x1p53 - 1, 3};
    static const int never[16];
    for (int i = 0; i < 5; i++) {
        feclearexcept(FE_ALL_EXCEPT);
        CHECK(floor(wholes[i]) == wholes[i] && ceil(wholes[i]) == wholes[i]);
        CHECK(trunc(wholes[i]) == wholes[i] && rint(wholes[i]) == wholes[i]);
        CHECK(floor_if_asked(0.5, never, 16) == 0 && !fetestexcept(FE_ALL_EXCEPT));
    }
}

int main(void) {
    fesetround(FE_UPWARD);
    CHECK(rint(2.3) == 3 && nearbyint(2.3) == 3 && lrint(2.3) == 3 && llrint(2.3) == 3);
    CHECK(nearest(2.3) == 3 && nearest(2) == 2);
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    for (int i = 0; i < 4; i++) {
        fesetround(modes[i]);
        whole_numbers_raise_nothing();
        CHECK(floor(OPAQUE(-0.25)) == -1 && ceil(OPAQUE(0.25)) == 1 && truncf(OPAQUE(-2.75f)) == -2);
        CHECK(signbit(ceil(OPAQUE(-0.25))) && !signbit(floor(OPAQUE(0.25))) && floor(OPAQUE(0x1p60)) == 0x1p60);
    }
    volatile double nan = NAN;
    feclearexcept(FE_ALL_EXCEPT);
    CHECK(isnan(floor(nan)) && isnan(ceil(nan)) && isnan(trunc(nan)) && isnan(rint(nan)) && !fetestexcept(FE_INVALID));
    return 0;
}
