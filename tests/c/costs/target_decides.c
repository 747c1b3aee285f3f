// A return costs more on SPARC, where it restores a window, so the same call is worth inlining only
// there; and without a high multiply, a 64-bit division stays a division.
// look: -O2 -fopt-info-all
// has: did not inline 'mix' into 'use', as the benefit is too small...(call 7 +
// in: by_ten
// has: umul_high
// look: --target=sparc64-linux-gnu -O2 -fopt-info-all
// has: inlined 'mix' into 'use'...(call 11 +
// in: by_ten
// has: udiv

#define STEP(x) (((x) ^ 0x55) * 7 + 3)

unsigned mix(unsigned x) { return STEP(STEP(STEP(STEP(STEP(STEP(STEP(x))))))); }

__attribute__((noinline)) unsigned use(unsigned x) { return mix(x) + 1; }
__attribute__((noinline)) unsigned long by_ten(unsigned long x) { return x / 10; }

int main(void) {
    unsigned x = 9;
    for (int i = 0; i < 7; i++) x = STEP(x);
    return use(9) != x + 1 || by_ten(12345) != 1234;
}
