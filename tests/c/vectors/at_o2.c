// -O2 vectorizes what pays, also with checks and with iterations left over.
// look: -O2 -fopt-info-all
// has: at_o2.c:15:...vectorized a loop
// has: at_o2.c:19:...vectorized a loop
// has: at_o2.c:23:...checks for overlap: 1
// has: vectorized 4 stores and what they store
// look: -O2 -fno-tree-vectorize
// lacks: lanewise
#include "../support/check.h"

#define KERNEL __attribute__((noinline))

// Two constants that AArch64 makes with one instruction and the same byte.
KERNEL void whole(int *restrict out, const int *in) {
    for (int i = 0; i < 256; i++) out[i] = (in[i] & 1) + 256;
}

KERNEL void any_length(int *restrict out, const int *in, int n) {
    for (int i = 0; i < n; i++) out[i] = in[i] + 1;
}

KERNEL void may_overlap(int *out, const int *in) {
    for (int i = 0; i < 256; i++) out[i] = in[i] + 1;
}

KERNEL void row(float *restrict out, const float *a, const float *b) {
    out[0] = a[0] * b[1] + 1, out[1] = b[0] * a[1] + 2;
    out[2] = a[2] * b[3] + 3, out[3] = a[3] * b[2] + 4;
}

int main(void) {
    static int in[257] = {1, 2, 3, [255] = 5}, out[256];
    whole(out, in);
    CHECK(out[0] == 257 && out[1] == 256 && out[255] == 257);
    any_length(out, in, 255), may_overlap(in + 1, in);
    CHECK(out[2] == 4 && out[255] == 257 && in[256] == 257);
    float a[] = {1, 2, 3, 4}, b[] = {10, 20, 30, 40}, c[4];
    row(c, a, b);
    CHECK(c[0] == 21 && c[1] == 22 && c[2] == 123 && c[3] == 124);
}
