// Thirty diamonds would each gain from a copy. The budget ends that; -fkeel-verify holds the pass to it.
// look: -O2 -fkeel-verify -fopt-info-all
// has: duplicated a merge into one path
// then: did not duplicate a merge, as the budget is spent

#define STEP(k) x = x / (c >> (k) & 1 ? 8 : n) * 77 + (x ^ 1000003) + (x >> 9);
#define FIVE(k) STEP(k) STEP(k + 1) STEP(k + 2) STEP(k + 3) STEP(k + 4)

__attribute__((noinline)) unsigned chain(unsigned x, unsigned c, unsigned n) {
    FIVE(0) FIVE(5) FIVE(10) FIVE(15) FIVE(20) FIVE(25)
    return x;
}

int main(void) {
    unsigned x = 99, c = 0x2d5a93c6, n = 11;
    for (volatile int k = 0; k < 30; k++) STEP(k)
    return chain(99, c, n) != x;
}
