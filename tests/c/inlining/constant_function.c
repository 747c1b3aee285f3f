// A constant function argument makes an indirect call direct, which is then inlined in turn.
// look: -O2 -fopt-info-inline
// has: inlined 'apply' into 'use'...constants 5.0
// then: inlined 'triple' into 'use'
// in: use
// lacks: call

int triple(int x) { return 3 * x; }
int apply(int (*f)(int), int x) { return f(x) + 1; }

__attribute__((noinline)) int use(int x) { return apply(triple, x); }

int main(void) { return use(4) != 13; }
