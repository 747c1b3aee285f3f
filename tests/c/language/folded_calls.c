// Calls of the library on constants need no library, also after inlining. Those that set errno stay.
// look: -O2
// in: inlined
// lacks: call
// in: failing
// count: 4 call
// look: -O2 -frounding-math
// in: inexact
// count: 1 call
// look: -O0 -S
// lacks: call	pow
#include "../support/check.h"
#include <math.h>
#include <string.h>

static const double two = 2;
static const char path[] = "src/main.c";
static double roots[] = {sqrt(two), pow(10, -two), cbrt(-27), floor(2.5), ldexp(1, -1074)};
static const char *leaf = strrchr(path, '/') + 1;
static int nothing = 0 * (long)sizeof *leaf + 0 * (int)roots[0];

static inline __attribute__((always_inline)) double decibels(double ratio) { return 10 * log10(ratio); }
static inline __attribute__((always_inline)) const char *ending(const char *name) { return strchr(name, '.'); }

#ifdef __OPTIMIZE__
int inlined(void) { return decibels(1000) == 30 && ending(path)[1] == 'c' && !ending("none"); }
#endif

double failing(void) { return log(0) + exp(1000) + exp(-1000) + acos(2); }
double inexact(void) { return pow(2, 10) + sin(1); }

int main(void) {
    CHECK(roots[0] == M_SQRT2 && roots[1] == 0.01 && roots[2] == -3 && roots[3] == 2 && roots[4] == 0x1p-1074);
    CHECK(leaf == path + 4 && !nothing && pow(2, 10) == 1024 && atan2f(1, 1) == (float)M_PI_4);
    // Half-way between two doubles, and the greatest argument that there is.
    CHECK(pow(3, 34) == 16677181699666568.0 && pow(208065.0 * 208065, 1.5) == 9007351116674624.0);
    CHECK(sin(0x1.fffffffffffffp1023) == 0x1.452fc98b34e97p-8 && signbit(sin(-0.0)));
    static double origin = atan2(-0.0, -0.0);
    CHECK(origin == -M_PI && powf(257 * 257, 1.5f) == 16974592 && hypotf(24573, 33546236) == 33546244);
#ifdef __OPTIMIZE__
    CHECK(inlined());
#endif
}
