// Inlining ends at self and mutual recursion, with or without `always_inline`.
// look: -O2 -fopt-info-all -fno-optimize-sibling-calls
// has: did not inline 'factorial' into 'factorial': the call is recursive
// has: did not inline 'factorial' into 'use': the call is recursive
// in: use
// count: 1 call @factorial
// count: 1 call @is_

int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

int is_odd(unsigned n);
int is_even(unsigned n) { return n == 0 ? 1 : is_odd(n - 1); }
int is_odd(unsigned n) { return n == 0 ? 0 : is_even(n - 1); }

static int count_down(int n);
static inline __attribute__((always_inline)) int step(int n) { return count_down(n - 1) + 1; }
static int count_down(int n) { return n ? step(n) : 0; }

__attribute__((noinline)) int use(int n) { return factorial(n) + is_even(n); }

int main(void) { return use(6) != 721 || use(5) != 120 || step(9) != 9; }
