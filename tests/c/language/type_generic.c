// Which function `__builtin_tgmath` takes where no parameter has the argument's type.
#include "../support/check.h"

static _Float32 of_double(double value) { return 1; }
static _Float32 of_float64(_Float64 value) { return 2; }
static float narrow_double(double value) { return 3; }
static float narrow_float64(_Float64 value) { return 4; }

static float narrow_long(long double value) { return 5; }

int main(void) {
    CHECK(__builtin_tgmath(of_double, of_float64, 'x') == 2 && __builtin_tgmath(of_double, of_float64, 1.0) == 1);
    CHECK(__builtin_tgmath(narrow_float64, narrow_double, 'x') == 3);
    CHECK(__builtin_tgmath(narrow_long, narrow_double, 1.0f) == 5);
}
