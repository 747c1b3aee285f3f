// A call that is evidently never made needs no function, even without optimization.
#include "../support/check.h"

int missing(void);
extern int absent __attribute__((weak)), later;
static int left, right, steps;
static int alias __attribute__((alias("left")));
enum { DISABLED = 0 };

static inline __attribute__((always_inline)) int is_left(int *p) { return p == &left; }

int main(void) {
    int flags = OPAQUE(7);
    if (flags & DISABLED || DISABLED * flags || (flags & DISABLED) != 0) missing();
    if ((unsigned)flags < 0 || !((unsigned long)flags >= 0)) missing();
    if (&left == &right || !&left || &right == 0) missing();
    if (steps++ & DISABLED) missing();
    CHECK(steps == 1 && !&absent && !&later && &alias == &left);
#ifdef __OPTIMIZE__
    if (is_left(&right) || is_left(&flags)) missing();
#endif
    CHECK(is_left(&alias));
}

#pragma weak later
