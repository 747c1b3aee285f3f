// A merge is copied so that one path can shift; not when that path is cold, nor for size.
// look: -O2 -fopt-info-all
// has: duplicated a merge into one path: 19 cycles
// has: did not duplicate a merge, as the path is cold
// in: divide
// has: lshr i32 %0, 3
// has: udiv
// in: divide_cold
// lacks: lshr
// look: -Os
// lacks: lshr

__attribute__((noinline)) unsigned divide(unsigned x, int c, unsigned n) { return x / (c ? 8 : n); }

__attribute__((noinline)) unsigned divide_cold(unsigned x, int c, unsigned n) {
    return x / (__builtin_expect(c, 0) ? 8 : n);
}

int main(void) {
    return divide(100, 1, 3) != 12 || divide(100, 0, 3) != 33 || divide_cold(100, 1, 3) != 12;
}
