// The functions that round in the current mode do so for constants too, also without -frounding-math.
// The others give one result in every mode, and are quiet about a NaN.
// flags: -lm
#include <fenv.h>
#include <math.h>

#include "../support/check.h"

static inline long nearest(double x) { return lrint(x); }

int main(void) {
    fesetround(FE_UPWARD);
    CHECK(rint(2.3) == 3 && nearbyint(2.3) == 3 && lrint(2.3) == 3 && llrint(2.3) == 3);
    CHECK(nearest(2.3) == 3 && nearest(2) == 2);
    static const int modes[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST};
    for (int i = 0; i < 4; i++) {
        fesetround(modes[i]);
        CHECK(floor(OPAQUE(-0.25)) == -1 && ceil(OPAQUE(0.25)) == 1 && truncf(OPAQUE(-2.75f)) == -2);
        CHECK(signbit(ceil(OPAQUE(-0.25))) && !signbit(floor(OPAQUE(0.25))) && floor(OPAQUE(0x1p60)) == 0x1p60);
    }
    volatile double nan = NAN;
    feclearexcept(FE_ALL_EXCEPT);
    CHECK(isnan(floor(nan)) && isnan(ceil(nan)) && isnan(trunc(nan)) && isnan(rint(nan)) && !fetestexcept(FE_INVALID));
    return 0;
}
