// Stores that a later iteration reads stay, and so do the guards of volatile accesses and of
// calls that may not return. Stores that nothing reads go, with their loop.
// look: -O2
// in: carried
// has: store
// in: unread
// lacks: store
// lacks: branch
// in: guarded_volatile
// has: branch
// then: volatile
// in: guarded_call
// has: branch
// then: call @spin

volatile int port;

__attribute__((noinline)) int carried(int n) {
    int a[64], last = 0;
    a[0] = 1;
    for (int i = 1; i < n; i++) {
        last = a[i - 1];
        a[i] = last * 2;
    }
    return last;
}

__attribute__((noinline)) int unread(int n) {
    int a[64];
    for (int i = 0; i < n; i++) a[i] = i;
    return n;
}

__attribute__((noinline)) void guarded_volatile(int c) { if (c) (void)port; }

__attribute__((noinline)) static void spin(unsigned n) { while (n != 1) n = n % 2 ? 3 * n + 1 : n / 2; }
__attribute__((noinline)) void guarded_call(unsigned n) { if (n) spin(n); }

int main(void) {
    guarded_volatile(0);
    guarded_call(0);
    return carried(6) != 16 || unread(9) != 9;
}
