// A label's address that is never jumped to tells which function the code ended up in.
// look: -O2
// in: first
// lacks: call
#include "../support/check.h"

static inline __attribute__((always_inline)) void *place(void) {
here:
    return &&here;
}

__attribute__((noinline)) void *first(void) { return place(); }
__attribute__((noinline)) void *second(void) { return place(); }

int main(void) {
    CHECK(first() && second() && first() != second());
    return 0;
}
