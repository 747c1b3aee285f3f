// Corners in which gcc departs from the obvious: an aligned empty struct among variadic
// arguments adds no padding on x86-64, and a struct that is one complex number, or holds an array of one
// small struct, stays in SPARC's floating-point registers past the sixth slot.
// targets: x86_64 sparc64
// look: --target=sparc64-linux-gnu -O2 -S
// has: real_part:
// then: fmovd...%f12, %f0
// then: last_member:
// then: %f14

#include <stdarg.h>

struct __attribute__((aligned(16))) empty {};
struct __attribute__((aligned(16))) wrapped { double _Complex z; };

__attribute__((noinline)) double real_part(long a, long b, long c, long d, long e, long f, struct wrapped w) {
    return __real__ w.z;
}

struct __attribute__((aligned(16))) nested { struct { int a, b; } one[1]; float last; };

__attribute__((noinline)) float last_member(long a, long b, long c, long d, long e, long f, struct nested n) {
    return n.last;
}

__attribute__((noinline)) long after_empty(long a, long b, long c, long d, long e, long f, ...) {
    va_list list;
    va_start(list, f);
    long first = va_arg(list, long);
    va_arg(list, struct empty);
    return 10 * first + va_arg(list, long);
}

int main(void) {
    struct wrapped w = {2.5 + 1.0i};
    return real_part(1, 2, 3, 4, 5, 6, w) != 2.5 || after_empty(1, 2, 3, 4, 5, 6, 7L, (struct empty){}, 8L) != 78;
}
