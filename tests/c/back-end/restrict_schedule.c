// Loads through one restrict pointer pass stores through another, and no others do.
// look: --target=aarch64-linux-gnu -O2 -mcpu=cortex-a55 -S
// in: apart
// has: fmul
// then: fmul
// then: st
// in: overlapping
// has: fmul
// then: str
// then: fmul
#include <assert.h>

__attribute__((noinline)) void apart(float *restrict out, const float *restrict in, float factor) {
    out[0] = in[0] * factor;
    out[1] = in[1] * factor;
}

__attribute__((noinline)) void overlapping(float *out, const float *in, float factor) {
    out[0] = in[0] * factor;
    out[1] = in[1] * factor;
}

int main(void) {
    float numbers[4] = {1, 2};
    apart(numbers + 2, numbers, 3);
    assert(numbers[2] == 3 && numbers[3] == 6);
    overlapping(numbers + 1, numbers, 5);
    assert(numbers[1] == 5 && numbers[2] == 25);
}
