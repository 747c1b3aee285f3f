// What concerns only the sign of a floating value needs no library, and leaves a signaling NaN one.
// flags: -w -fsignaling-nans
#include "../support/check.h"

double fabs(double);
int signbit(long double), signbitf(float);

static unsigned bits(float value) { return (union { float value; unsigned bits; }){value}.bits; }

int main(void) {
    float nan = OPAQUE(__builtin_nansf("")), negative = -nan;
    CHECK(bits(fabs(negative)) == bits(nan) && bits(-fabs(nan)) == bits(negative));

    CHECK(signbit(OPAQUE(-0.0L)) && !signbit(OPAQUE(1.0L)) && signbitf(negative));
    CHECK(signbitl(OPAQUE(-2.0L)) && isnanf(OPAQUE(__builtin_nanf(""))) && !isinff(OPAQUE(1.0f)));
}
