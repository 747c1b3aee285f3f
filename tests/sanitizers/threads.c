// flags: -fsanitize=thread -latomic
// targets: host
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define APART __attribute__((noipa)) static
struct pair { int a, b; } raced_pair, source;
long raced, guarded, published, exchanged, widely_published, excused;
atomic_int step, flag, lock;
_Atomic unsigned __int128 wide_flag;
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static inline void count(long *counter) {
    ++*counter; // report: data race...Location is global 'raced'
}

__attribute__((no_sanitize_thread)) static void excuse(void) { excused++; }

APART void copy(void) {
    raced_pair = source; // report: data race...Location is global 'raced_pair'
}

APART void work(void) {
    count(&raced), copy(), excuse();
    pthread_mutex_lock(&mutex), guarded++, pthread_mutex_unlock(&mutex);
    int unlocked = 0;
    while (!atomic_compare_exchange_weak(&lock, &unlocked, 1)) unlocked = 0;
    exchanged++;
    atomic_fetch_sub(&lock, 1);
}

static void *second(void *unused) {
    /* This orders the two threads in time, but not for the sanitizer. */
    while (!atomic_load_explicit(&step, memory_order_relaxed)) {}
    work();
    while (!atomic_load_explicit(&flag, memory_order_acquire)) {}
    published++;
    while (!wide_flag) {}
    widely_published++;
    return unused;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, 0, second, 0);
    work();
    atomic_store_explicit(&step, 1, memory_order_relaxed);
    published = 1;
    atomic_store_explicit(&flag, 1, memory_order_release);
    widely_published = 1;
    wide_flag = 1;
    pthread_join(thread, 0);
    if (guarded + exchanged + published + widely_published == 8) puts("done");
}
