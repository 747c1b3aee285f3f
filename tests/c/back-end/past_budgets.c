// Control flow that is past the budgets of the analyses still runs as written.
// look: -O2 -fopt-info-missed
// has: kept every branch
// has: loops around and before this nest are not optimized

#include "../support/check.h"

#define TIMES_8(m, n) m(n##0) m(n##1) m(n##2) m(n##3) m(n##4) m(n##5) m(n##6) m(n##7)
#define TIMES_64(m, n) \
    TIMES_8(m, n##0) TIMES_8(m, n##1) TIMES_8(m, n##2) TIMES_8(m, n##3) \
    TIMES_8(m, n##4) TIMES_8(m, n##5) TIMES_8(m, n##6) TIMES_8(m, n##7)
#define TIMES_512(m) \
    TIMES_64(m, 00) TIMES_64(m, 01) TIMES_64(m, 02) TIMES_64(m, 03) \
    TIMES_64(m, 04) TIMES_64(m, 05) TIMES_64(m, 06) TIMES_64(m, 07)

static volatile unsigned one = 1;

// Two chains with a rung at each step have dominance frontiers and control dependence of quadratic size.
__attribute__((noinline)) unsigned ladder(unsigned rung) {
    unsigned climbed = 0, sum = 0, untouched = 5;
    if (rung & 1) untouched = 7;
#define RUNG(n) climbed += one; if (climbed > rung) goto down##n;
    TIMES_512(RUNG)
    return 0;
#define STEP(n) down##n: sum += climbed * one;
    TIMES_512(STEP)
    return sum + untouched;
}

// The loop before the nest, and the outer ones in it, are only cycles to the optimizer.
__attribute__((noinline)) unsigned nest(unsigned rounds) {
    unsigned sum = 0;
    for (unsigned i = 0; i < rounds; i++) sum += i;
#define LEVEL(n) for (unsigned i##n = 0; i##n < one; i##n++)
    for (unsigned i = 0; i < rounds; i++)
        TIMES_8(LEVEL, 1) TIMES_64(LEVEL, 0) sum += 100 * i + i10 + i077;
    return sum;
}

// What is known of upper bits moves one variable along with each sweep.
__attribute__((noinline)) unsigned long row(unsigned long wide, unsigned rounds) {
    unsigned a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0, i = 0, j = 0;
    unsigned k = 0, l = 0, m = 0, n = 0, o = 0, p = 0, q = 0, r = 0, s = 0, t = 0;
    while (rounds--) {
        a = b, b = c, c = d, d = e, e = f, f = g, g = h, h = i, i = j, j = k;
        k = l, l = m, m = n, n = o, o = p, p = q, q = r, r = s, s = t, t = wide++;
    }
    return a;
}

int main(void) {
    for (unsigned rung = 0; rung < 512; rung++)
        CHECK(ladder(rung) == (rung + 1) * (512 - rung) + (rung & 1 ? 7 : 5));
    CHECK(ladder(512) == 0);
    CHECK(nest(4) == 606);
    CHECK(row(0xabcd00000007, 22) == 9);
    return 0;
}
