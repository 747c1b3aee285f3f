// A restrict pointer promises nothing about the other calls of its function.
// flags: -ftree-vectorize
#include "../support/check.h"

static void step(int *restrict out, const int *in) { *out = *in + 1; }

__attribute__((noinline)) void chain(int *out, const int *in, int n) {
    for (int i = 0; i < n; i++) step(out + i, in + i);
}

__attribute__((noinline)) void swing(int *a, int *b, int n) {
    for (int i = 0; i < n; i++) step(i & 1 ? a : b, i & 1 ? b : a);
}

int main(void) {
    static int numbers[65];
    chain(numbers + 1, numbers, OPAQUE(64));
    swing(numbers, numbers + 1, OPAQUE(10));
    CHECK(numbers[64] == 64 && numbers[0] == 10);
}
