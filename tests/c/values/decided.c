// What branches, merges and loops establish decides later tests. `never` does not exist when optimizing.
#include <stdlib.h>

#include "../support/check.h"

#ifdef __OPTIMIZE__
void never(void);
#else
#define never abort
#endif
#define TEST __attribute__((noipa)) void

int sink[64];
volatile int effect;

TEST arithmetic(int i) {
    if (0 <= i && i < 10 && 2 * i + 1 > 100) never();
}

TEST computed_before_the_test(unsigned i) {
    unsigned scaled = i * 3 + 7;
    effect = scaled;
    if (i < 10 && scaled > 34) never();
}

TEST bits(unsigned x, unsigned char byte) {
    if (x * 4 + 2 == 64 || (x | 8) == 3 || byte * 2 + (x & 7) > 517 || x % 10 / 5 > 1) never();
}

TEST tested_bits(unsigned x) {
    if ((x & 3) == 2 && (effect = 1, x & 1)) never();
    if ((unsigned char)x == 5 && (effect = 2, x == 0)) never();
    if (x >> 4 == 0 && (effect = 3, x > 15)) never();
    if (x & 8 && (effect = 4, x < 8)) never();
}

TEST cases(int x) {
    switch (x) {
    case 1: case 2: case 5: if (effect = 1, x > 5) never(); break;
    case 7: if (effect = 2, x != 7) never();
    }
}

TEST merges(int x, int which) {
    int y = which ? (effect = 1, x & 15) : (effect = 2, 20);
    int clamped = x < 0 ? 0 : x > 255 ? 255 : x;
    if (y > 20 || y < 0 || clamped > 255 || clamped < 0) never();
}

TEST against_a_variable(int i, int n, unsigned u, unsigned char limit) {
    if (i >= 0 && i < n && n == 0) never();
    if (u < limit && u == 255) never();
}

TEST wrapping(unsigned char c) {
    unsigned around_zero = (c & 7u) - 4;
    if (effect = around_zero, around_zero == 100 || around_zero * 3 == 13) never();
}

TEST loops(int n, unsigned m) {
    for (int i = 0; i < n; i++) if (effect = i, i < 0) never();
    for (int i = 40; i >= 0; i--) if (effect = i, i > 40) never();
    for (unsigned i = 0; i != 48; i += 4) if (effect = i, i > 44 || i == 6) never();
    for (unsigned long i = 50; i > 0; i--) if (effect = i, i > 50) never();
    for (unsigned char i = 3; i < 200; i++) if (effect = i, i < 3) never();
    int count = 0, state = 0;
    for (unsigned i = 0; i < m; i++) {
        if (effect) count++;
        state = (state * 5 + effect) & 63;
    }
    if (count < 0 || state > 63) never();
}

// The same shapes, where the tests must stay.
__attribute__((noipa)) int wraps(unsigned i) { return i < 3000000000u && i * 2 < 10 && i > 10; }

__attribute__((noipa)) int narrow_counter(void) {
    int negatives = 0;
    for (signed char i = 100; i != 20; i++) effect = negatives += i < 0;
    return negatives;
}

// The second sum may wrap, though it merges with one that may not.
__attribute__((noipa)) int merged_sums(int x, int is_small) {
    if (x < 0) return -1;
    int sum = (int)((unsigned)x + 1);
    if (is_small) effect = (x + 1) / 4;
    return sum < 0;
}

int main(void) {
    for (int x = -3; x < 300; x += 5) {
        arithmetic(x), computed_before_the_test(x), bits(x, x), merges(x, x & 1);
        against_a_variable(x, 100 - x, x, 255), wrapping(x), tested_bits(x), cases(x), loops(x, x & 7);
    }
    CHECK(wraps(0x80000001u) && narrow_counter() == 128);
    CHECK(merged_sums(__INT_MAX__, 0) == 1 && merged_sums(5, 1) == 0);
}
