// A thread that is cancelled or exits runs its cleanups and cancellation handlers, innermost first.
// flags: -fexceptions -pthread
// look: -O2 --emit=ir
// in: never_throws
// lacks: check_unwind
// in: outer
// has: check_unwind
// has: landing_pad
// has: resume
#include "../support/check.h"
#include <pthread.h>
#include <string.h>

static char trail[16];
static void record(void *name) { strncat(trail, name, 1); }
static void record_own(char *name) { record(name); }
#define GUARD(name) char name __attribute__((cleanup(record_own))) = #name[0]

static void leave(int cancel) {
    if (!cancel) pthread_exit(0);
    pthread_cancel(pthread_self());
    pthread_testcancel();
}

static inline __attribute__((always_inline)) void inlined(int cancel) {
    GUARD(d);
    leave(cancel);
    record("!");
}

void *outer(void *cancel) {
    GUARD(a);
    { GUARD(x); }
    pthread_cleanup_push(record, "b");
    int length = OPAQUE(100);
    char array[length] __attribute__((cleanup(record)));
    array[0] = 'c';
    inlined(cancel != 0);
    GUARD(y);
    pthread_cleanup_pop(0);
    return 0;
}

void quiet(char *) __attribute__((nothrow));
void quiet(char *unused) {}

void never_throws(void) {
    char guard __attribute__((cleanup(quiet)));
    quiet(&guard);
}

int main(void) {
    for (int cancel = 0; cancel < 2; cancel++) {
        pthread_t thread;
        void *result;
        trail[0] = 0;
        CHECK(pthread_create(&thread, 0, outer, cancel ? &cancel : 0) == 0 && pthread_join(thread, &result) == 0);
        CHECK(!strcmp(trail, "xdcba") && result == (cancel ? PTHREAD_CANCELED : 0));
    }
}
