// Chains are not nesting: each of these is longer than the limit on that.
// look: -DTIMES=MANY --emit=ir
// in: sum
// count: 16384 = add
// in: arms
// count: 16384 branch
// in: all
// count: 16385 branch
#include "../support/check.h"

#define FOUR(...) __VA_ARGS__ __VA_ARGS__ __VA_ARGS__ __VA_ARGS__
#define MANY(...) FOUR(FOUR(FOUR(FOUR(FOUR(FOUR(FOUR(__VA_ARGS__)))))))
#ifndef TIMES
#define TIMES FOUR
#endif

int sum(int x) { return x TIMES(+ x); }
int all(int x) { return x TIMES(&& x); }
int last(int x) { return x TIMES(, x++); }

int arms(int x) {
    TIMES(if (!x--) return 0; else)
    return x;
}

int main(void) { CHECK(sum(2) == 10 && all(3) && last(0) == 3 && arms(9) == 5); }
