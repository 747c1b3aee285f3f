// A local restrict pointer promises something about one run of its block, and nothing else.
// look: -O2
// in: both
// lacks: load
// in: one
// lacks: load
// in: in_inner_block
// lacks: load
// in: derived
// lacks: load
// in: from_members
// count: 2 load
// in: from_parameter
// lacks: load
#include "../support/check.h"

struct Rows { int *first, *second; };
#define APART __attribute__((noipa))

APART int *same(int *p) { return p; }

APART int both(int *a, int *b) { int *restrict p = a, *restrict q = b; *p = 1; *q = 2; return *p; }
APART int one(int *a, int *b, int i) { int *restrict p = a + 1; p[i] = 1; *b = 2; return p[i]; }
APART int in_inner_block(int *a, int *b) { if (a) { int *restrict p = a; *p = 1; *b = 2; return *p; } return 0; }
APART int derived(void *a, int *b, int i) { int *restrict p = a; int *d = &p[i]; *d = 1; *(char *)b = 2; return *d; }
APART int from_members(struct Rows *r) { int *restrict p = r->first, *restrict q = r->second; *p = 1; *q = 2; return *p; }
APART int from_parameter(int *restrict a, int *b, int i) { int *d = a + i; *d = 1; *b = 2; return *d; }

APART int before_block(int *a, int *b) { *b = 1; { int *restrict p = a; return *p + (p[1] = 0); } }
APART int after_block(int *a, int *b) { *b = 1; { int *restrict p = a; *p = 2; } return *b; }
APART int after_expression(int *a, int *b) { *b = 1; ({ int *restrict p = a; *p = 2; }); return *b; }
APART int in_turn(int *a, int *b) { { int *restrict p = a; *p = 1; } { int *restrict q = b; *q = 2; } { int *restrict p = a; return *p; } }
APART int copy_of_it(int *a, int i) { int *restrict p = a; int *d = p + i; *p = 1; *d = 2; return *p; }
APART int hidden_copy(int *a, int *b) { int *restrict p = a; b = same(p); *p = 1; *b = 2; return *p; }
APART int handed_inward(int *restrict a) { *a = 1; { int *restrict p = same(a); *p = 2; } return *a; }
APART int with_its_source(int *a, int i) { int *restrict p = a + i; *p = 1; *a = 2; return *p; }
APART void in_loop(int *a, int *b, int n) {
    for (int i = 0; i < n; i++) { int *restrict to = a + i, *restrict from = b + i; *to = *from + 1; }
}
APART void in_goto_loop(int *a, int *b, int n) {
    int i = 0;
again: { int *restrict to = a + i, *restrict from = b + i; *to = *from + 1; }
    if (++i < n) goto again;
}
static void step(int *a, int *b) { int *restrict to = a, *restrict from = b; *to = *from + 1; }
APART void in_inlined_loop(int *a, int *b) { for (int i = 0; i < 64; i++) step(a + i, b + i); }

int main(void) {
    static int x[65], y[4];
    CHECK(both(x, y) == 1 && one(x, y, 1) == 1 && in_inner_block(x, y) == 1 && derived(x, y, 1) == 1);
    CHECK(from_members(&(struct Rows){x, y}) == 1 && from_parameter(x, y, 1) == 1);
    CHECK(before_block(y, y) == 1 && after_block(y, y) == 2 && after_expression(y, y) == 2 && in_turn(y, y) == 2);
    CHECK(copy_of_it(y, 0) == 2 && hidden_copy(y, 0) == 2 && handed_inward(y) == 2 && with_its_source(y, 0) == 2);
    x[0] = 0, in_loop(x + 1, x, 64);
    CHECK(x[64] == 64);
    x[0] = 100, in_goto_loop(x + 1, x, 64);
    CHECK(x[64] == 164);
    x[0] = 200, in_inlined_loop(x + 1, x);
    CHECK(x[64] == 264);
}
