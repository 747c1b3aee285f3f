// What the front end promises the optimizer, seen before any pass runs.
// look: -O2 --emit=ir
// in: arithmetic
// count: 1 nsw
// look: -O2 -fwrapv --emit=ir
// lacks: nsw
// lacks: never_used
// look: -O0 --emit=ir
// lacks: never_used_either
// in: conditions
// count: 3 branch
// lacks: zext
#include "../support/check.h"

static int never_used(void) { return 1; }
static inline int never_used_either(void) { return never_used(); }

unsigned arithmetic(int a, unsigned b) { return (a + 1 << 1) * b; }

int conditions(int a, int b, int c) {
    if (__builtin_expect(a < b && !(b == c || c), 0)) return 5;
    return 6;
}

int main(void) { CHECK(arithmetic(1, 3) == 12 && conditions(1, 2, 0) == 5 && conditions(1, 2, 2) == 6); }
