// Products and quotients of complex constants follow Annex G, as those at run time do.
#include <complex.h>
#include <float.h>
#include <math.h>

#include "../support/check.h"

static const double complex big = CMPLX(1e200, 1e200) / CMPLX(1e200, 1e200);
static const float complex small = CMPLXF(1e-30f, 0) / CMPLXF(1e-30f, 1e-30f);
static const long double complex huge = CMPLXL(LDBL_MAX, LDBL_MAX) / CMPLXL(LDBL_MAX, -LDBL_MAX);
static const double complex pole = CMPLX(1, -1) / CMPLX(0, 0);
static const double complex product = CMPLX(INFINITY, INFINITY) * CMPLX(1, 0);
static const double complex with_nan = CMPLX(INFINITY, NAN) * CMPLX(2, 1);
static const double complex large = CMPLX(INFINITY, NAN) / CMPLX(2, 1);
static const double complex vanishing = CMPLX(3, 4) / CMPLX(NAN, INFINITY);
static const double complex cancelling = CMPLX(1 + 0x1p-30, 1) * CMPLX(1 - 0x1p-30, 1);
static const double complex thirds = CMPLX(1, 2) / CMPLX(3, 0);

int main(void) {
    CHECK(big == 1 && small == CMPLXF(0.5f, -0.5f) && huge == I);
    CHECK(creal(pole) == INFINITY && cimag(pole) == -INFINITY);
    CHECK(isinf(creal(product)) && isinf(creal(with_nan)) && isinf(creal(large)) && vanishing == 0);
    CHECK(creal(cancelling) == -0x1p-60 && thirds == CMPLX(1.0 / 3, 2.0 / 3));
    CHECK(isinf(creal(CMPLX(1, 1) / CMPLX(0, 0))) && CMPLX(1e-200, 0) / CMPLX(0, 1e-200) == -I);
}
