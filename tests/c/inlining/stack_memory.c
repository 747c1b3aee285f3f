// What a forced call allocates lasts as long as its caller, and large locals of different blocks
// share their memory at every level.
#include "../support/check.h"

__attribute__((noipa)) static char *fill(char *p, int value) { return *p = value, p; }
static inline __attribute__((always_inline)) char *on_stack(int n) { return __builtin_alloca(n); }
static inline __attribute__((always_inline)) int with_array(int n) { char v[n]; return *fill(v, 1); }

int main(void) {
    char *a = fill(on_stack(OPAQUE(32)), 1), *b = fill(on_stack(OPAQUE(32)), 2), *first, *second;
    CHECK(*a == 1 && *b == 2);
    for (int i = 0; i < 1000; i++) CHECK(with_array(OPAQUE(100000)));
    { char large[4096]; first = fill(large, 1); }
    { char large[4096]; second = fill(large, 1); }
    CHECK(OPAQUE((long)first) == OPAQUE((long)second));
}
