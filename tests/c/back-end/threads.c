// Atomics of every width and thread-local data, under contention.
// flags: -pthread -fPIC
#include <assert.h>
#include <pthread.h>

enum { THREADS = 4, ROUNDS = 20000 };

static unsigned char bytes;
static unsigned short words;
static int toggled, lock, guarded;
static long swapped;

__thread int general = 1;
static __thread int local = 2;
__attribute__((tls_model("initial-exec"))) __thread int initial = 3;
__attribute__((tls_model("local-exec"))) __thread int executable = 4;

static void *work(void *unused) {
    int seen = 0;
    for (int i = 0; i < ROUNDS; i++) {
        seen |= __atomic_fetch_add(&bytes, 1, __ATOMIC_RELAXED);
        __atomic_fetch_sub(&words, 1, __ATOMIC_RELAXED);
        seen |= __atomic_fetch_xor(&toggled, 1, __ATOMIC_ACQ_REL);
        long old = __atomic_load_n(&swapped, __ATOMIC_RELAXED);
        while (!__atomic_compare_exchange_n(&swapped, &old, old + 2, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {}
        while (__atomic_exchange_n(&lock, 1, __ATOMIC_ACQUIRE)) {}
        guarded++;
        __atomic_store_n(&lock, 0, __ATOMIC_SEQ_CST);
        general++, local++, initial++, executable++;
    }
    assert(seen && general + local + initial + executable == 10 + 4 * ROUNDS);
    return unused;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], 0, work, 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], 0);
    int total = THREADS * ROUNDS;
    assert(bytes == (unsigned char)total && words == (unsigned short)-total && toggled == 0);
    assert(guarded == total && swapped == 2 * total && general == 1);
    bytes = 0x0f;
    assert(__atomic_fetch_nand(&bytes, 0x3c, __ATOMIC_SEQ_CST) == 0x0f && bytes == 0xf3);
}
