// By default an operation raises its exceptions only where the program runs it, and the
// comparisons and classifications that C calls quiet raise none.
// flags: -ftree-vectorize
// look: -O3 -fopt-info-vec-all
// has: float_exceptions.c:17:...vectorized a loop
#include <complex.h>
#include <fenv.h>
#include <math.h>

#include "../support/check.h"

#define CASE __attribute__((noipa))
#define RAISED_BY(statement) (feclearexcept(FE_ALL_EXCEPT), (statement), fetestexcept(FE_ALL_EXCEPT))
#define RAISED(value) RAISED_BY(OPAQUE(value))

CASE void invert(float *restrict to, const float *restrict from, int n) {
    for (int i = 0; i < n; i++) to[i] = from[i] != 0 ? 1 / from[i] : 0;
}

CASE void clamp(float *restrict to, const float *restrict from, int n) {
    for (int i = 0; i < n; i++) to[i] = from[i] < 0 ? 0 : from[i] > 1 ? 1 : from[i];
}

CASE void scale(double *v, int n, double a, double b) {
    for (int i = 0; i < n; i++) if (b != 0) v[i] *= a / b;
}

CASE double guarded_sum(double a, double b, int c) { return c ? a + b : a; }
CASE int guarded_conversion(double a) { return isless(fabs(a), 100) ? (int)a : 0; }
CASE int guarded_comparison(double a, double b) { return a == a ? a < b : 2; }
CASE unsigned long to_unsigned(double a) { return a; }
CASE double root(double a) { return sqrt(a); }
CASE double pole(void) { return 1.0 / 0.0; }
CASE double overflow(void) { double big = 1e308; return big * big; }
CASE int signals(double a) { return a > INFINITY; }

CASE void add_and_subtract(double *restrict to, const double *a, const double *b) {
    to[0] = a[0] * b[2] + b[0], to[1] = a[1] * b[3] - b[1];
}

typedef float pair __attribute__((vector_size(8)));
CASE pair divide_pairs(pair a, pair b) { return a / b; }

#define QUIET(type, name) \
    CASE int name(type a, type b) { \
        return isless(a, b) + 2 * islessequal(a, b) + 4 * isgreater(a, b) + 8 * isgreaterequal(a, b) \
            + 16 * islessgreater(a, b) + 32 * !!isfinite(a) + 64 * !!isnormal(a) + 128 * !!isinf(a) \
            + 256 * (fpclassify(a) == FP_NAN); \
    }
QUIET(float, quiet_float)
QUIET(double, quiet_double)
QUIET(long double, quiet_long)
QUIET(_Float128, quiet_quad)

#define CHECK_QUIET(name) \
    CHECK(!RAISED(answer = name(NAN, 1)) && answer == 256); \
    CHECK(name(1, 2) == 115 && name(2, 2) == 106 && name(INFINITY, 2) == 156)

static double complex at_start(void) {
    static double complex big = (1e200 + 1e200 * I) / (1e200 + 1e200 * I), far = 1.0 / 0.0 + 2 * I;
    return creal(far) > 1e308 ? big : 0;
}

int main(void) {
    float from[32] = {1, 0, 2}, to[32];
    double values[9] = {0}, sums[2];
    int answer;
    CHECK(!RAISED_BY(invert(to, from, 32)) && to[2] == 0.5f);
    CHECK(!RAISED_BY(clamp(to, from, 32)) && to[2] == 1);
    CHECK(!RAISED_BY(scale(values, 9, 1, 0)));
    CHECK(!RAISED(guarded_sum(1e308, 1e308, 0)) && RAISED(guarded_sum(1e308, 1e308, 1)) & FE_OVERFLOW);
    CHECK(!RAISED(guarded_conversion(1e100)) && !RAISED(guarded_comparison(NAN, 1)));
    CHECK(!RAISED(to_unsigned(1)) && !RAISED(to_unsigned(0x1.8p63)) && to_unsigned(0x1.8p63) == 3ul << 62);
    CHECK(!RAISED(root(NAN)) && RAISED(root(-1)) == FE_INVALID);
    CHECK(RAISED(pole()) == FE_DIVBYZERO && RAISED(overflow()) & FE_OVERFLOW);
    CHECK(RAISED(signals(NAN)) == FE_INVALID);
    CHECK(!RAISED_BY(add_and_subtract(sums, (double[]){INFINITY, INFINITY}, (double[]){INFINITY, -INFINITY, 1, 1})));
    CHECK(!RAISED(divide_pairs((pair){1, 2}, (pair){2, 4})));
    CHECK_QUIET(quiet_float);
    CHECK_QUIET(quiet_double);
    CHECK_QUIET(quiet_long);
    CHECK_QUIET(quiet_quad);
    CHECK(at_start() == 1);
}
