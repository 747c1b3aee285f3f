// The options of an `optimize` attribute or pragma count as if they ended the command line, there alone.
// look: --emit=ir
// in: pushed
// lacks: nsw
// in: later
// has: nsw
// look: -O2 -fstack-protector-strong
// in: scrub
// count: 2 store i32
// in: unguarded
// lacks: __stack_chk_fail
// in: guarded
// has: __stack_chk_fail
// in: in_any_order
// has: lanewise
// in: in_order
// lacks: lanewise
// in: stays_a_call
// lacks: tail
// look: -O2 -mfma -S
// count: 1 vfmadd
#include "../support/check.h"

__attribute__((noinline, optimize("no-strict-aliasing"))) int punned(int *i, float *f) {
    *i = 1;
    *f = 0;
    return *i;
}

__attribute__((noinline, optimize("O2", "-fwrapv"))) int wraps(int x) { return x + 1 < x; }

#pragma GCC push_options
#pragma GCC optimize("wrapv")
int pushed(int x) { return x + 1 < x; }
#pragma GCC optimize 0
#ifdef __OPTIMIZE__
#error the macro follows the level
#endif
int punned_unoptimized(int *i, float *f) { return *i = 1, *f = 0, *i; }
#pragma GCC pop_options

#pragma GCC push_options
#pragma GCC optimize("O2")
int declared_earlier(int *i, float *f);
#pragma GCC optimize("no-strict-aliasing")
__attribute__((noinline)) int declared_earlier(int *i, float *f) { return *i = 1, *f = 0, *i; }
#pragma GCC pop_options

int later(int x) { return x + 1; }

__attribute__((optimize(0))) void scrub(int *secret) { *secret = 1, *secret = 0; }
__attribute__((optimize("no-stack-protector"))) int unguarded(int i) { char text[9]; return printf("%p", text + i); }
__attribute__((optimize("stack-protector-all"))) int guarded(int i) { return i; }
__attribute__((optimize("no-optimize-sibling-calls"))) int stays_a_call(void) { return printf("%d", 1); }
__attribute__((optimize("fp-contract=off"))) double rounded(double a, double b) { return a * a + b; }
double fused(double a, double b) { return a * a + b; }

#define SUM { float s = 0; for (int i = 0; i < n; i++) s += v[i]; return s; }
#pragma GCC push_options
#pragma GCC optimize("Ofast")
#ifndef __FAST_MATH__
#error the macro follows the pragma
#endif
float in_any_order(float *v, int n) SUM
__attribute__((optimize("no-associative-math"))) float in_order(float *v, int n) SUM
#pragma GCC pop_options

int main(void) {
    int object;
    CHECK(declared_earlier(&object, (float *)&object) == 0);
    CHECK(punned(&object, (float *)&object) == 0 && wraps(__INT_MAX__));
    CHECK(pushed(__INT_MAX__) && punned_unoptimized(&object, (float *)&object) == 0);
}
