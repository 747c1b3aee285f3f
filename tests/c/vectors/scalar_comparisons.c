// Of SSE's scalar comparisons, `comi` raises "invalid" for a quiet NaN and `ucomi` does not.
// targets: x86_64
#include <fenv.h>
#include <immintrin.h>
#include <math.h>

#include "../support/check.h"

#define RAISED(value) (feclearexcept(FE_INVALID), OPAQUE(value), fetestexcept(FE_INVALID))
#define CHECK_BOTH(relation) \
    CHECK(RAISED(_mm_comi##relation##_sd(_mm_set_sd(nan), one))); \
    CHECK(!RAISED(_mm_ucomi##relation##_sd(_mm_set_sd(nan), one)))

int main(void) {
    volatile double nan = NAN;
    __m128d one = _mm_set_sd(1);
    CHECK_BOTH(eq);
    CHECK_BOTH(neq);
    CHECK_BOTH(lt);
    CHECK_BOTH(le);
    CHECK_BOTH(gt);
    CHECK_BOTH(ge);
}
