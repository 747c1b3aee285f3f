// The `__sync` built-ins on 16 bytes need no libatomic.
// targets: x86_64 aarch64
// flags: -pthread
#include "../support/check.h"
#include <pthread.h>
#ifdef __x86_64__
#pragma GCC target("cx16")
#endif
#ifndef __GCC_HAVE_SYNC_COMPARE_AND_SWAP_16
#error the macro is missing
#endif
#define WIDE(high, low) ((unsigned __int128)(high) << 64 | (low))
enum { ROUNDS = 20000 };

unsigned __int128 cell;

static void *count(void *unused) {
    for (int i = 0; i < ROUNDS; i++) __sync_fetch_and_add(&cell, WIDE(1, 3));
    return unused;
}

int main(void) {
    CHECK(__sync_bool_compare_and_swap(&cell, 0, WIDE(1, 2)) && cell == WIDE(1, 2));
    CHECK(!__sync_bool_compare_and_swap(&cell, WIDE(9, 2), 0) && !__sync_bool_compare_and_swap(&cell, WIDE(1, 9), 0));
    CHECK(__sync_val_compare_and_swap(&cell, 5, 6) == WIDE(1, 2) && cell == WIDE(1, 2));
    CHECK(__sync_sub_and_fetch(&cell, 3) == WIDE(0, -1UL) && __sync_add_and_fetch(&cell, 7) == WIDE(1, 6));
    CHECK(__sync_fetch_and_or(&cell, WIDE(6, 3)) == WIDE(1, 6) && __sync_fetch_and_and(&cell, WIDE(13, 14)) == WIDE(7, 7));
    CHECK(__sync_fetch_and_xor(&cell, WIDE(1, 3)) == WIDE(5, 6) && __sync_fetch_and_nand(&cell, WIDE(6, 3)) == WIDE(4, 5));
    CHECK(__sync_lock_test_and_set(&cell, WIDE(8, 8)) == ~WIDE(4, 1) && cell == WIDE(8, 8));
    __sync_lock_release(&cell);
    pthread_t other;
    CHECK(cell == 0 && pthread_create(&other, 0, count, 0) == 0);
    count(0);
    CHECK(pthread_join(other, 0) == 0 && cell == WIDE(2 * ROUNDS, 6 * ROUNDS));
}
