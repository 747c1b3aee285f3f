// Where `__builtin_constant_p` says yes, the value is one constant, whichever way led there.
// flags: -D_FORTIFY_SOURCE=2
#include <fcntl.h>

#include "../support/check.h"

void not_constant(void) __attribute__((error("the guarded code has no constant")));

static inline int twice(int x) {
    if (!__builtin_constant_p(x)) return x + x;
    if (!__builtin_constant_p(x + 1)) not_constant();
    return 2 * x;
}

__attribute__((noipa)) int clamped(int n, int *again) {
    int x = n > 15 ? 15 : n, sum = twice(x);
    return *again ? sum + twice(x) : sum;
}

__attribute__((noipa)) int reopen(const char *name, int flags) {
    if (flags < 0) flags = O_RDONLY;
    int file = open(name, flags);
    return file < 0 ? open(name, flags) : file;
}

// glibc asks this, to choose between the plain call, the checked one and a warning.
static inline __attribute__((always_inline)) int surely_fits(char *to, unsigned long count) {
    return __builtin_constant_p(count <= __builtin_object_size(to, 0));
}

void never_linked(void);

int main(void) {
    CHECK(clamped(3, &(int){1}) == 12 && clamped(99, &(int){0}) == 30 && reopen("/", -1) > 0);
    // One operand decides these, also without optimization.
    int unknown = OPAQUE(1);
    CHECK(__builtin_constant_p(unknown && 0) && __builtin_constant_p(!(unknown || 1)));
    CHECK(__builtin_constant_p(unknown && 0 ? unknown : 34) && __builtin_constant_p(unknown * 0));
    CHECK(!__builtin_constant_p(unknown && 1) && !__builtin_constant_p(unknown || -0.0));
#ifdef __OPTIMIZE__
    char buffer[4];
    CHECK(surely_fits(buffer, 3));
    volatile double any = 1;
    if (__builtin_nan("") < any) never_linked();
#endif
}
