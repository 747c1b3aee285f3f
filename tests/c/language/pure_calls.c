// Equal calls that write nothing are one, while what they can read stays the same.
// look: -O2
// in: in_a_row
// count: 1 call
// in: inferred
// count: 1 call
// in: past_a_branch
// count: 1 call
// in: past_private_stores
// count: 1 call
// in: of_results
// count: 2 call
// in: reads_nothing
// count: 1 call
// in: library
// count: 1 call
// look: -O2 -fopt-info
// has: moved a 'call'
#include "../support/check.h"

#define APART __attribute__((noipa))
int bias;

APART __attribute__((pure)) int sum(const int *p) { return p[0] + p[1] + bias; }
APART __attribute__((const)) int twice(int x) { return 2 * x; }
__attribute__((noinline)) static int first(const int *p) { return *p + bias; }
APART void bump(void) { bias++; }

APART int in_a_row(int *p) { return sum(p) * sum(p); }
APART int inferred(int *p) { return first(p) * first(p); }
APART int past_a_branch(int *p, int c) { int s = sum(p); if (c) s += p[2]; return s + sum(p); }
APART int past_private_stores(int *p, int i) { int own[4] = {0}; int s = sum(p); own[i] = s; return sum(p) + own[1]; }
APART int of_results(int *p) { return twice(sum(p)) * twice(sum(p)); }
APART int reads_nothing(int *p, int x) { *p = twice(x); return twice(x); }
APART int library(const char *s) { return __builtin_strlen(s) > 2 ? __builtin_strlen(s) : 0; }
APART int out_of_a_loop(int *p, int i) { int own[64]; for (int k = 0; k < 64; k++) own[k] = sum(p) + k; return own[i]; }

APART int past_a_store(int *p, int *q) { int s = sum(p); *q += 1; return sum(p) - s; }
APART int past_a_variable(int *p) { int s = sum(p); bias++; return sum(p) - s; }
APART int past_a_call(int *p) { int s = first(p); bump(); return first(p) - s; }
APART int on_one_path(int *p, int c) { int s = sum(p); if (c) p[1]++; return sum(p) - s; }
APART int lent(int i) { int own[2] = {1, 2}; int s = first(own); own[i]++; return first(own) - s; }
APART int around_a_loop(int *p, int n) { int s = sum(p), last = s; for (int i = 0; i < n; i++) { last = sum(p); p[0]++; } return last - s; }
APART int lent_in_a_loop(int n, int i) { int own[2] = {0}, s = 0; for (int k = 0; k < n; k++) { s = first(own) - bias; own[i]++; } return s; }

int main(void) {
    int p[3] = {1, 2, 3};
    CHECK(in_a_row(p) == 9 && inferred(p) == 1 && past_a_branch(p, 1) == 9 && past_private_stores(p, 1) == 6);
    CHECK(of_results(p) == 36 && reads_nothing(p + 2, 2) == 4 && library("abc") == 3 && out_of_a_loop(p, 5) == 8);
    CHECK(past_a_store(p, p) == 1 && past_a_variable(p) == 1 && past_a_call(p) == 1 && on_one_path(p, 1) == 1);
    CHECK(lent(0) == 1 && around_a_loop(p, 3) == 2 && lent_in_a_loop(3, 0) == 2);
}
