// The options in an `optimize` attribute that change a function's meaning are obeyed, there alone.
// look: --emit=ir
// in: pushed
// lacks: nsw
// in: later
// has: nsw
#include "../support/check.h"

__attribute__((noinline, optimize("no-strict-aliasing"))) int punned(int *i, float *f) {
    *i = 1;
    *f = 0;
    return *i;
}

__attribute__((noinline, optimize("O2", "-fwrapv"))) int wraps(int x) { return x + 1 < x; }

#pragma GCC push_options
#pragma GCC optimize("wrapv")
int pushed(int x) { return x + 1 < x; }
#pragma GCC pop_options

int later(int x) { return x + 1; }

int main(void) {
    int object;
    CHECK(punned(&object, (float *)&object) == 0 && wraps(__INT_MAX__));
    CHECK(pushed(__INT_MAX__));
}
