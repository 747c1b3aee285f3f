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

int main(void) { CHECK(clamped(3, &(int){1}) == 12 && clamped(99, &(int){0}) == 30 && reopen("/", -1) > 0); }
