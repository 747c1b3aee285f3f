// Calls, tail calls and returns that have 32-byte vectors in registers.
// targets: x86_64
#include "../support/check.h"

typedef long Four __attribute__((vector_size(32)));

#define WIDE __attribute__((target("avx2"), noipa))

WIDE static Four doubled(Four lanes) { return lanes + lanes; }
WIDE static Four forwarded(Four lanes) { return doubled(lanes); }
WIDE static long last_lane(long value) { return forwarded((Four){1, 2, 3, value})[3]; }

int main(void) {
    if (__builtin_cpu_supports("avx2")) CHECK(last_lane(21) == 42);
}
