// Comparisons that earlier ones, or one special operand, decide. No call of `never` may be left.
#include "../support/check.h"

#ifdef __OPTIMIZE__
void never(void);
#else
static void never(void) { exit(1); }
#endif

static int reached;

__attribute__((noinline)) void integers(int x, int y, unsigned n) {
    if (x > 0 && (unsigned)(x - 1) == -1u) never();
    if (x >= 3 && x <= 4 && x != 3 && x != 4) never();
    if (x <= y && x != y && !(x < y)) never();
    if (n - 10 < 5 && n > 20) never();
    if (-1 >> (n & 31) != -1) never();
    if (x >= y && y >= x) reached++;
}

__attribute__((noinline, optimize("no-trapping-math"))) void floats(double x, double y) {
    if (x < y && y < x) never();
    if (x == y && y != x) never();
    if (!__builtin_isunordered(y, x) && !(x <= y) && !(x > y)) never();
    if (__builtin_fabs(x) < 0 || x < x) never();
    if (x > __builtin_inf() || x < -__builtin_inf() || x >= __builtin_nan("")) never();
    // With a NaN, both of these fail.
    if (!(x < y) && !(x >= y)) reached += 10;
    if (x < __builtin_inf()) reached += 100;
}

int main(void) {
    integers(3, 3, 12);
    floats(__builtin_nan(""), 1);
    floats(1, 1);
    CHECK(reached == 111);
    return 0;
}
