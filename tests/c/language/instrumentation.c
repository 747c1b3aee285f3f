// flags: -finstrument-functions
#include "../support/check.h"

#define UNSEEN __attribute__((no_instrument_function))

static void *stack[4];
static int depth, calls;

UNSEEN void __cyg_profile_func_enter(void *function, void *caller) {
    stack[depth++] = function;
    calls += caller != 0;
}

UNSEEN void __cyg_profile_func_exit(void *function, void *caller) { CHECK(stack[--depth] == function); }

static inline int inner(void) { return depth; }

static int outer(int early) {
    if (early)
        goto out;
    return inner();
out:
    return -1;
}

UNSEEN int main(void) { CHECK(outer(0) == 2 && outer(1) == -1 && depth == 0 && calls == 3); }
