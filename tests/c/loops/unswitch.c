// A test that a small loop does not change is made once, before it.
// look: -O2 -fopt-info
// has: unswitch.c:12:...took this test out of its loop
// has: unswitch.c:18:...took this test out of its loop
// lacks: unswitch.c:25:...took this test
// lacks: freeze
#include "../support/check.h"

__attribute__((noipa)) long flag(const int *a, int n, int negate) {
    long sum = 0;
    for (int i = 0; i < n; i++)
        if (negate) sum = sum * 3 - a[i]; else sum += a[i] / 3;
    return sum;
}

// The sum overflows only where the loop never tests it.
__attribute__((noipa)) void seldom_reached(volatile int *a, int n, int x, int y) {
    for (int i = 0; i < n; i++) if (a[i] >= 0 && x + y > 0) a[i] = 1;
}

// A comparison that may trap stays under its condition.
__attribute__((noipa)) void trapping(volatile int *a, int n, double x) {
    for (int i = 0; i < n; i++)
        if (a[i] >= 0)
            if (x < 1) a[i] = 2;
}

int main(void) {
    int a[] = {3, -6, 9};
    CHECK(flag(a, 3, 0) == 2 && flag(a, 3, 1) == -18 && flag(a, 0, 1) == 0);
    seldom_reached(a + 1, 1, __INT_MAX__, 1), seldom_reached(a, 3, 1, -1);
    CHECK(a[0] == 3 && a[1] == -6);
    seldom_reached(a, 3, 1, 1);
    CHECK(a[0] == 1 && a[1] == -6 && a[2] == 1);
    trapping(a, 3, 0.5);
    CHECK(a[0] == 2 && a[1] == -6);
}
