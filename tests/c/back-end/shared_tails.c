// For size, paths that end alike share their end.
// look: -Os -S -fno-optimize-sibling-calls
// in: classify
// count: 1 call...report
#include "../support/check.h"

static int reported;
__attribute__((noinline)) void report(int code, int *where) { *where = reported = code; }

__attribute__((noinline)) void classify(int x, int *where) {
    if (x < 0) {
        *where = 7;
        report(1, where + 1);
    } else if (x > 100) {
        where[2] = x;
        report(2, where + 1);
    }
}

int main(void) {
    int seen[3] = {0};
    classify(-1, seen);
    CHECK(seen[0] == 7 && seen[1] == 1 && seen[2] == 0);
    classify(200, seen);
    CHECK(seen[1] == 2 && seen[2] == 200 && reported == 2);
    return 0;
}
