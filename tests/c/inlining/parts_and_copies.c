// A callee's early exit is inlined, and a recursive one is copied for its callbacks.
// look: -O2 -fopt-info-all
// has: inlined the early exit of 'reserve'
// count: 2 made a copy of 'visit'
// lacks: a copy of 'visit_whole'
// look: -O2 -fno-ipa-cp-clone -fno-partial-inlining -fopt-info-all
// lacks: a copy of
// lacks: early exit
#include "../support/check.h"

static volatile int work;
static int capacity, growths;

#define TEN(code) code code code code code code code code code code

void reserve(int size) {
    if (size <= capacity) return;
    TEN(TEN(work++;))
    capacity = 2 * size, growths++;
}

#define VISIT(name)                                                          \
    static int name(const int *p, int n, int (*combine)(int, int)) {         \
        if (n == 1) return *p;                                               \
        int left = name(p, n / 2, combine);                                  \
        return combine(left, name(p + n / 2, n - n / 2, combine));           \
    }
VISIT(visit)
__attribute__((noclone)) VISIT(visit_whole)

static int add(int a, int b) { return a + b; }
static int greater(int a, int b) { return a > b ? a : b; }

int main(void) {
    for (int size = 1; size < 100; size++) reserve(size);
    CHECK(growths == 6);
    static const int numbers[] = {3, 9, 4, 1, 5};
    CHECK(visit(numbers, 5, add) == 22 && visit(numbers, 5, greater) == 9);
    CHECK(visit_whole(numbers, 5, add) == 22 && visit_whole(numbers, 5, greater) == 9);
}
