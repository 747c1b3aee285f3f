// An unsigned counter with constant bounds cannot wrap, so its indices have known distances.
// look: -O2
// in: rounds
// lacks: zext
// count: 2 load
#include "../support/check.h"

__attribute__((noinline)) void rounds(long *state) {
    for (unsigned i = 0; i < 100; i++) {
        state[2 * i] += state[2 * i + 1];
        state[2 * i + 1] ^= state[2 * i];
        state[2 * i] *= state[2 * i + 1];
    }
}

__attribute__((noinline)) unsigned long wrapping(void) {
    unsigned long sum = 0;
    for (unsigned i = 0; i < 100; i++) sum += i * 100000000u, sum += i - 50;
    return sum;
}

int main(void) {
    static long state[200] = {[198] = 1, 2};
    rounds(state);
    CHECK(state[198] == 3 && state[199] == 1);
    unsigned long sum = 0;
    for (unsigned i = 0; i < OPAQUE(100); i++) sum += i * 100000000u, sum += i - 50;
    CHECK(wrapping() == sum);
}
