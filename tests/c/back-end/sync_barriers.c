// The `__sync` updates order plain accesses too, which on AArch64 takes a barrier after them.
// look: -O2 -S --target=aarch64-linux-gnu
// count: 4 dmb
// look: -O2 -S
// lacks: mfence
#include "../support/check.h"

int cell;

int main(void) {
    CHECK(__sync_fetch_and_add(&cell, 2) == 0 && __sync_val_compare_and_swap(&cell, 2, 3) == 2);
    CHECK(__sync_lock_test_and_set(&cell, 4) == 3 && __sync_xor_and_fetch(&cell, 1) == 5);
    CHECK(__atomic_fetch_add(&cell, 1, __ATOMIC_SEQ_CST) == 5);
}
