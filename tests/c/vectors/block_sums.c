// A sum over short rows stays in lanes until the last row.
// look: -O2 -fopt-info-all
// has: block_sums.c:10:...kept a sum in lanes
#include "../support/check.h"

#define KERNEL __attribute__((noipa))

KERNEL int distance(const unsigned char *a, const unsigned char *b, int rows, int sum) {
    for (int y = 0; y < rows; y++, a += 20, b += 20)
        for (int x = 0; x < 16; x++) sum += __builtin_abs(a[x] - b[x]);
    return sum;
}

// The sum so far is needed in each row, and after an early exit.
KERNEL int running(const int *p, int *out, int rows) {
    int sum = 3;
    for (int y = 0; y < rows; y++) {
        for (int x = 0; x < 32; x++) sum += p[32 * y + x];
        out[y] = sum;
        if (sum > 70) break;
    }
    return sum;
}

int main(void) {
    static unsigned char a[60] = {9, [15] = 1, [16] = 50, [41] = 200}, b[60] = {4, [35] = 7};
    CHECK(distance(a, b, 0, 5) == 5 && distance(a, b, 1, 5) == 11 && distance(a, b, 3, -1) == 212);
    int ones[128], out[4] = {0};
    for (int i = 0; i < 128; i++) ones[i] = 1;
    CHECK(running(ones, out, 4) == 99 && out[0] == 35 && out[1] == 67 && out[3] == 0);
}
