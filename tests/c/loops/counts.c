// Counts at the edges: a limit that is leapt over, one that is never reached, and a huge step.
#include "../support/check.h"

#define KERNEL __attribute__((noipa))
int table[1000], grid[8][8];

KERNEL long find_even(long n) { for (long i = 0; i != n; i += 2) if (table[i] == 7) return i; return -1; }
KERNEL void upper(unsigned long n) { for (unsigned long j = 0; j < n; j++) for (unsigned long i = 0; i < n - 1; i++) grid[i][j]++; }
KERNEL int leaps(long from, long to) { int n = 0; for (long i = from; i < to; i += (1L << 62) + 1) n++; return n; }

int main(void) {
    table[900] = 7;
    CHECK(find_even(9) == 900 && find_even(64) == -1);
    upper(0), upper(3);
    CHECK(grid[1][2] == 1 && grid[2][2] == 0);
    CHECK(leaps(-__LONG_MAX__ - 1, (1L << 62) + 3) == 3 && leaps(0, 0) == 0);
}
