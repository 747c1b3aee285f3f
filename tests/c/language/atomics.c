// Atomics and thread-local storage, under real contention.
// flags: -pthread
#include "../support/check.h"
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 4, ROUNDS = 20000 };

static atomic_int counter;
static _Atomic double total;
static _Atomic unsigned char wrapping;
static long synced, guarded;
static atomic_flag lock = ATOMIC_FLAG_INIT;
static _Thread_local int own = 5;

static void *work(void *unused) {
    for (int i = 0; i < ROUNDS; i++) {
        counter++;
        total += 0.5;
        wrapping -= 1;
        __sync_fetch_and_add(&synced, 2);
        own++;
    }
    while (atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {}
    guarded += own;
    atomic_flag_clear(&lock);
    return unused;
}

struct Pair { short a, b; };

int main(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++) CHECK(pthread_create(&threads[i], 0, work, 0) == 0);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], 0);
    CHECK(counter == THREADS * ROUNDS && total == THREADS * ROUNDS / 2 && synced == 2 * THREADS * ROUNDS);
    CHECK(wrapping == (unsigned char)-(THREADS * ROUNDS) && guarded == THREADS * (ROUNDS + 5) && own == 5);

    int expected = 1;
    atomic_store(&counter, 6);
    CHECK(!atomic_compare_exchange_strong(&counter, &expected, 9) && expected == 6);
    CHECK(atomic_compare_exchange_strong(&counter, &expected, 9) && atomic_exchange(&counter, 12) == 9);
    CHECK(__atomic_nand_fetch(&expected, 3, __ATOMIC_RELAXED) == ~2 && (counter ^= 4) == 8 && counter-- == 8);
    CHECK(__sync_val_compare_and_swap(&expected, ~2, 0) == ~2 && !__sync_bool_compare_and_swap(&expected, 1, 2));

    _Atomic struct Pair pair = (struct Pair){1, 2};
    struct Pair old = atomic_exchange(&pair, ((struct Pair){3, 4})), now = pair;
    CHECK(old.b == 2 && now.a == 3);
    int numbers[3];
    int *_Atomic cursor = numbers;
    CHECK((cursor += 2) == &numbers[2] && --cursor == &numbers[1]);
}
