// flags: -fsanitize=thread
#include <stdatomic.h>

void orderings(int *p, int *expected, char *flag, int order, atomic_int *shared) {
    __atomic_load_n(p, __ATOMIC_RELEASE); // warning: a load cannot release
    __atomic_load_n(p, __ATOMIC_CONSUME);
    __atomic_load_n(p, order);
    __atomic_store_n(p, 1, __ATOMIC_ACQ_REL); // warning: a store cannot acquire
    __atomic_store_n(p, 1, __ATOMIC_RELEASE);
    __atomic_clear(flag, __ATOMIC_ACQUIRE); // warning: a store cannot acquire
    __atomic_fetch_add(p, 1, 9); // warning: no such ordering
    __atomic_fetch_add(p, 1, __ATOMIC_ACQ_REL);
    __sync_fetch_and_add(p, 9, 9);
    __atomic_compare_exchange_n(p, expected, 1, 0, __ATOMIC_RELAXED, __ATOMIC_ACQUIRE); // warning: more than success
    __atomic_compare_exchange_n(p, expected, 1, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELEASE); // warning: fails cannot release
    __atomic_compare_exchange_n(p, expected, 1, 0, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE);
    __atomic_compare_exchange_n(p, expected, 1, 0, order, __ATOMIC_SEQ_CST);
    atomic_load_explicit(shared, memory_order_release); // warning: a load cannot release
    if (0)
        __atomic_load_n(p, __ATOMIC_RELEASE);
}

static inline int unused(int *p) { return __atomic_load_n(p, __ATOMIC_RELEASE); }
static inline int used(int *p) { return __atomic_load_n(p, __ATOMIC_RELEASE); } // warning: a load cannot release
int user(int *p) { return used(p); }

void fences(void) {
    __atomic_thread_fence(__ATOMIC_ACQUIRE); // warning: the thread sanitizer ignores fences
    __atomic_signal_fence(__ATOMIC_ACQUIRE);
    atomic_thread_fence(memory_order_acquire);
}
__attribute__((no_sanitize_thread)) void unwatched(void) { __atomic_thread_fence(__ATOMIC_ACQUIRE); }
