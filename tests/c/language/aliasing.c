// Accesses that may overlap do, and those that may not are told apart.
// look: -O2
// in: different_types
// lacks: load
// in: different_members
// lacks: load
// in: restricted
// lacks: load
#include "../support/check.h"

struct Pair { int first, second; };
union Pun { float real; unsigned bits; unsigned short halves[2]; };
typedef short __attribute__((may_alias)) AnyShort;
#define APART __attribute__((noinline))

APART int different_types(int *i, float *f) { *i = 1; *f = 2; return *i; }
APART int different_members(struct Pair *a, struct Pair *b) { a->first = 1; b->second = 2; return a->first; }
APART int restricted(int *restrict a, int *restrict b) { a[1] = 1; *b = 2; return a[1]; }

APART int member_and_pointer(struct Pair *pair, unsigned *u) { pair->second = 1; *u = 2; return pair->second; }
APART int through_bytes(int *i, char *c) { *i = 0; *c = 1; return *i; }
APART int through_attribute(int *i, AnyShort *s) { *i = 0; *s = 1; return *i; }
APART int through_union(union Pun *pun, int index) { pun->real = 0; pun->halves[index] = 1; return pun->real != 0; }

int main(void) {
    struct Pair pair;
    union Pun pun;
    CHECK(different_types(&pair.first, &pun.real) == 1 && different_members(&pair, &pair) == 1);
    CHECK(restricted((int[2]){0}, &pair.first) == 1);
    CHECK(member_and_pointer(&pair, (unsigned *)&pair.second) == 2);
    CHECK(through_bytes(&pair.first, (char *)&pair.first) && through_attribute(&pair.first, (AnyShort *)&pair.first));
    CHECK(through_union(&pun, 1));
}
