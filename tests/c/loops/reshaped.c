// Nests are interchanged, fixed places are pinned, switches leave their loops, and bodies are repeated.
// look: -O2 -fopt-info-all
// has: reshaped.c:25:...interchanged this loop
// has: reshaped.c:26:...could not interchange
// has: reshaped.c:27:...interchanged this loop
// has: reshaped.c:28:...keeps its fixed places in registers
// has: reshaped.c:28:...vectorized a loop
// has: reshaped.c:29:...vectorized a loop
// has: reshaped.c:30:...took this test out of its loop
// has: reshaped.c:31:...regrouped terms
// has: reshaped.c:32:...a load that waits
// has: reshaped.c:33:...taken from the paths that have it already
// has: made 3 copies of a loop's body
// has: unrolled a loop of 40 iterations as asked
// lacks: reshaped.c:31:...copies of a loop's body
// look: -O2 -funroll-loops -fopt-info-all
// has: reshaped.c:31:...copies of a loop's body
#include "../support/check.h"

#define KERNEL __attribute__((noipa))
enum { N = 40 };
struct buffer { unsigned char *data; int size; };
float grid[N][N], sums[N];

KERNEL void columns(int n) { for (int j = 0; j < n; j++) for (int i = 0; i < n; i++) grid[i][j] = i + 2 * j; }
KERNEL void skewed(int n) { for (int j = 0; j < n; j++) for (int i = 1; i < n; i++) grid[i][j] = grid[i - 1][j + 1]; }
KERNEL void total(int n) { for (int j = 0; j < n; j++) { float s = 1; for (int i = 0; i < n; i++) s += grid[i][j]; sums[j] = s; } }
KERNEL void mask(struct buffer *b) { for (int i = 0; i < b->size; i++) b->data[i] &= 1; }
KERNEL void add(int *sum, const int *p, int n) { for (int i = 0; i < n; i++) *sum += p[i]; }
KERNEL void apply(int *p, int n, int op) { for (int i = 0; i < n; i++) switch (op) { case 0: p[i]++; break; case 1: p[i] *= 3; break; default: p[i] ^= 8; } }
KERNEL unsigned hash(const int *p, int n) { unsigned h = 0; for (int i = 0; i < n; i++) h = h * 77 + p[i] + i; return h; }
KERNEL int least(const int *p, int n) { int at = 0; for (int i = 1; i < n; i++) if (p[i] < p[at]) at = i; return at; }
KERNEL int quotients(volatile int *p, int a, int b) { if (*p) *p = a / b; return a / b; }

KERNEL int asked(volatile int *p, int n) {
    int sum = 0;
#pragma GCC unroll 3
    for (int i = 0; i < n; i++) sum += p[i];
#pragma GCC unroll (0x40u)
    for (int i = 0; i < N; i++) sum += p[i];
    return sum;
}

int main(void) {
    columns(N), total(N), skewed(3);
    CHECK(sums[0] == 781 && sums[39] == 3901 && grid[2][0] == 3 && grid[2][1] == 5);
    static int numbers[N] = {5, 4, 9, -2, 7};
    add(numbers + 1, numbers, N);
    CHECK(numbers[1] == 32);
    apply(numbers, N, 1);
    CHECK(numbers[4] == 21 && hash(numbers, 2) == 15 * 77 + 97 && least(numbers, N) == 3 && asked(numbers, 4) == 285);
    CHECK(quotients(numbers, 7, 2) == 3 && numbers[0] == 3);
    // Four stores clear the size.
    struct buffer own = {(unsigned char *)&own.size, 0x7e7e7e7e};
    mask(&own);
    CHECK(own.size == 0);
}
