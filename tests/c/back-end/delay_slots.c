// Delay slots get real work, but never a load from a path that might not run. A leaf needs no window.
// targets: sparc64
// look: --target=sparc64-linux-gnu -O2 -S
// has: passes_argument:
// then: call...consume
// then: , %o0
// has: leaf:
// then: jmpl...%o7+8
// then: add
// has: guarded:
// then: brnz,a
// then: ldsw

int total;

__attribute__((noinline)) void consume(long x) { total += x; }

__attribute__((noinline)) int passes_argument(long x) {
    consume(x);
    return 1;
}

__attribute__((noinline)) long leaf(long a, long b) { return a + b; }

__attribute__((noinline)) int guarded(const int *p, int x) {
    if (__builtin_expect(p != 0, 0)) x = *p;
    consume(x);
    return x;
}

int main(void) {
    int seven = 7;
    return passes_argument(2) != 1 || leaf(3, 4) != 7 || guarded(0, 5) != 5 || guarded(&seven, 5) != 7 || total != 14;
}
