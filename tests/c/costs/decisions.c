// The cost model decides if-conversion, unrolling, switch lowering and placement, and -Os changes
// its answers.
// look: -O2 -fopt-info-all
// has: turned a branch into selections: 1.0 cycles
// has: kept a branch
// has: unrolled a loop of 6 iterations
// has: to 1 jump tables, 0 bit tests and 1 comparisons
// has: to 0 jump tables, 1 bit tests and 0 comparisons
// has: moved a 'mul' of 3 cycles out of its loop
// in: larger
// lacks: branch
// in: costly_arm
// has: branch
// in: dot
// lacks: branch
// in: by_seven
// lacks: udiv
// look: -Os -fopt-info-all
// has: did not unroll a loop of 6 iterations
// in: by_seven
// has: udiv

#define KEEP __attribute__((noinline))

KEEP int larger(int a, int b) { return a > b ? a : b; }
KEEP long costly_arm(long a, long b) { return a < b ? a * b * a * b * a : a; }
KEEP unsigned long by_seven(unsigned long x) { return x / 7; }

KEEP int dot(const int *a, const int *b) {
    int total = 0;
    for (int i = 0; i < 6; i++) total += a[i] * b[i];
    return total;
}

int hits[8];

KEEP void dispatch(int x) {
    switch (x) {
    case 1: hits[0]++; break;
    case 2: hits[1]++; break;
    case 3: hits[2]++; break;
    case 4: hits[3]++; break;
    case 6: hits[4]++; break;
    case 7: hits[5]++; break;
    case 9000: hits[6]++; break;
    }
}

KEEP void count_vowel(int c) {
    switch (c) {
    case 'a': case 'e': case 'i': case 'o': case 'u': hits[7]++;
    }
}

KEEP void scale(int *v, int n, int a, int b) {
    for (int i = 0; i < n; i++) v[i] += a * b;
}

int main(void) {
    int v[6] = {1, 2, 3, 4, 5, 6};
    for (int x = -1; x < 10000; x++) dispatch(x), count_vowel(x);
    scale(v, 6, 2, 3);
    for (int i = 0; i < 7; i++) if (hits[i] != 1) return 1;
    return hits[7] != 5 || larger(3, 4) != 4 || costly_arm(2, 3) != 72 || by_seven(50) != 7 || dot(v, v) != 559;
}
