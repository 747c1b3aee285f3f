// The target of a tail call is not put in its register before an atomic loop that uses that register.
// seeds: 8
#include "../support/check.h"

int counter;

__attribute__((noipa)) int read_counter(void) { return counter; }

__attribute__((noipa)) int count_then_call(int (*next)(void)) {
    __atomic_fetch_add(&counter, 2, __ATOMIC_RELAXED);
    __sync_val_compare_and_swap(&counter, 2, 7);
    return next();
}

int main(void) {
    CHECK(count_then_call(read_counter) == 7);
}
