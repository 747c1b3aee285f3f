// An object is always lock-free only if it is sure to be aligned. Of any other, libatomic is asked.
// flags: -latomic
#include "../support/check.h"

static _Alignas(64) char line[128];
static struct Halves { int low, high; } halves;
static long whole;

int main(void) {
    _Static_assert(__atomic_always_lock_free(8, 0) && __atomic_always_lock_free(4, (void *)12), "");
    CHECK(!__atomic_always_lock_free(8, (void *)12) && !__atomic_always_lock_free(3, 0));
    CHECK(__atomic_always_lock_free(8, &whole) && __atomic_always_lock_free(8, (void *)&whole));
    CHECK(!__atomic_always_lock_free(8, &halves) && __atomic_always_lock_free(4, &halves));
    CHECK(!__atomic_always_lock_free(2, OPAQUE((void *)line)) && __atomic_always_lock_free(1, line));
    CHECK(__atomic_is_lock_free(8, line) && !__atomic_is_lock_free(8, line + 60));
    CHECK(__atomic_is_lock_free(OPAQUE(4), line) && !__atomic_is_lock_free(OPAQUE(64), line));
}
