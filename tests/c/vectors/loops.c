// The loops that are vectorized, with their remarks, at every length and overlap up to a few rounds.
// flags: -ftree-vectorize
// look: -O3 -fopt-info-all
// has: loops.c:30:...vectorized a loop with 16-byte vectors...checks for overlap: 1
// has: loops.c:35:...vectorized a loop
// has: loops.c:41:...vectorized a loop
// has: loops.c:46:...vectorized a loop
// has: loops.c:51:...another order, which needs -ffast-math
// has: loops.c:56:...reaches memory that the one before has used
// has: loops.c:60:...it stores under a condition
// look: -O3 -ffast-math -fopt-info-all
// has: loops.c:51:...vectorized a loop
// look: -Ofast -O3 -fopt-info-vec-missed
// has: loops.c:51:...which needs -ffast-math
// look: -O3 -mavx2 -fopt-info-all
// has: loops.c:30:...vectorized a loop with 32-byte vectors
// look: -O3 -S
// has: psadbw
// has: pmaddwd
// has: pavgb
// look: --target=aarch64-linux-gnu -O3 -S
// has: uabd
// has: urhadd
#include "../support/check.h"

#define KERNEL __attribute__((noinline))
typedef unsigned char byte;

KERNEL void scale(int *out, const int *in, int n) {
    for (int i = 0; i < n; i++) out[i] = in[i] / 4 + i;
}

KERNEL int distance(const byte *a, const byte *b, int n) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += __builtin_abs(a[i] - b[i]);
    return sum;
}

KERNEL int dot(const short *a, const short *b, unsigned n) {
    int sum = 0;
    for (unsigned i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

KERNEL void average(byte *restrict out, const byte *a, const byte *b, long n) {
    while (n--) *out++ = (*a++ + *b++ + 1) >> 1;
}

KERNEL float total(const float *a, int n) {
    float sum = 0;
    for (int i = 0; i < n; i++) sum += a[i];
    return sum;
}

KERNEL void prefix_sums(int *a, int n) {
    for (int i = 1; i < n; i++) a[i] += a[i - 1];
}

KERNEL void clip(int *a, int n) {
    for (int i = 0; i < n; i++)
        if (a[i] < 0) a[i] = 0;
}

// The second loop must not use the first one's factors, which its vector code does not compute.
static int triples[256];
KERNEL int after_a_loop(short *counts, int n) {
    int last, i = 0, sum = 0;
    do triples[i] = last = (short)i * 3; while (++i < n);
    for (int j = 0; j < 256; j++) sum += last, counts[j] += 1;
    return sum;
}

enum { LONGEST = 70, SIZE = 2 * LONGEST };

int main(void) {
    static int words[SIZE];
    static volatile int model[SIZE];
    static byte bytes[SIZE], averages[SIZE];
    static short shorts[SIZE];
    for (int i = 0; i < SIZE; i++) bytes[i] = i * i * 37, shorts[i] = i * i % 601 - 300;
    for (int n = 0; n <= LONGEST; n++) {
        for (int ahead = -20; ahead <= 20; ahead++) {
            for (int i = 0; i < SIZE; i++) model[i] = words[i] = shorts[i];
            scale(words + 20 + ahead, words + 20, n);
            for (int i = 0; i < n; i++) model[20 + ahead + i] = model[20 + i] / 4 + i;
            for (int i = 0; i < SIZE; i++) CHECK(words[i] == model[i]);
        }
        volatile int apart = 0, product = 0;
        average(averages, bytes, bytes + 9, n);
        for (int i = 0; i < n; i++) {
            apart += __builtin_abs(bytes[i] - bytes[i + 5]), product += shorts[i] * shorts[i + 3];
            CHECK(averages[i] == (bytes[i] + bytes[i + 9] + 1) / 2);
        }
        CHECK(distance(bytes, bytes + 5, n) == apart && dot(shorts, shorts + 3, n) == product);
        CHECK(averages[n] == 0);
    }
    static short counts[256];
    CHECK(after_a_loop(counts, OPAQUE(64)) == 48384 && triples[63] == 189);
}
