// Each loop pass knows a loop by its recurrences, and not by its spelling.
// look: -O2 -fopt-info-optimized
// has: spellings.c:22:...unrolled a loop of 3 iterations
// has: spellings.c:23:...unrolled a loop of 3 iterations
// has: spellings.c:24:...unrolled a loop of 3 iterations
// has: spellings.c:25:...unrolled a loop of 3 iterations
// has: spellings.c:26:...unrolled a loop of 3 iterations
// has: spellings.c:29:...takes what the iteration before has stored
// has: spellings.c:30:...takes what the iteration before has stored
// in: unused_loops
// lacks: branch
// in: unsigned_index
// lacks: zext
// in: sums_by_pointer
// count: 2 load
#include "../support/check.h"

#define LOOP __attribute__((noipa)) void
volatile int effect;

// Unrolled.
LOOP up(int *a) { for (int i = 0; i < 3; i++) effect = a[i]; }
LOOP down(int *a) { for (unsigned long i = 3; i-- > 0;) effect = a[i]; }
LOOP by_pointer(int *a) { for (int *p = a; p != a + 3; p++) effect = *p; }
LOOP from_variable(unsigned n) { for (unsigned i = n; i != n + 6; i += 2) effect = i; }
LOOP wrapping(void) { for (unsigned char i = 254; i != 1; i++) effect = i; }

// The stored value is carried.
LOOP sums_up(long *a, int n) { for (int i = 1; i < n; i++) a[i] += a[i - 1]; }
LOOP sums_down(long *a, unsigned long n) { for (unsigned long i = n - 1; i > 0; i--) a[i - 1] += a[i]; }
LOOP sums_by_pointer(long *p, long *end) { for (p++; p < end; p++) p[0] += p[-1]; }

LOOP unused_loops(unsigned n, char *p, char *end) {
    for (unsigned i = 0; i + 1 < n; i++) {}
    for (unsigned short i = n; i > 3; i -= 2) {}
    while (p != end) p++;
}

LOOP unsigned_index(int *a) {
    for (unsigned i = 0; i < 100; i++) effect = a[2 * i + 1];
}

int main(void) {
    int a[200] = {1, 2, 3, [199] = 9};
    CHECK((up(a), effect == 3) && (down(a), effect == 1) && (by_pointer(a), effect == 3));
    CHECK((from_variable(-2), effect == 2) && (wrapping(), effect == 0) && (unsigned_index(a), effect == 9));
    long b[] = {1, 2, 3, 4};
    CHECK((sums_up(b, 4), b[3] == 10) && (sums_down(b, 4), b[0] == 20) && (sums_by_pointer(b, b + 4), b[3] == 65));
    unused_loops(9, (char *)a, (char *)(a + 2));
}
