// A collector that scans the stack knows an object by its start. Like gcc's code, ours keeps that
// address while it reads the object's header, and not just the address of a member.
#include <stdint.h>

#include "../support/check.h"

struct array {
    long is_embedded, length;
    union { long *outside; long inside[3]; };
};

static struct array object = {1, 3, {.inside = {1, 2, 3}}};
static volatile uintptr_t inverted_address;
static char *volatile stack_end;
static long total;

__attribute__((noipa)) static int is_on_stack(void) {
#ifdef __sparc__
    __asm__ volatile("flushw" : : : "memory");
#endif
    for (volatile uintptr_t *at = __builtin_alloca(16); (char *)at < stack_end; at++)
        if (~*at == inverted_address) return 1;
    return 0;
}

__attribute__((noipa)) static void collect(long element) {
    __builtin_unwind_init();
    total += element * is_on_stack();
}

__attribute__((noipa)) static uintptr_t allocate(void) { return ~inverted_address; }

__attribute__((noipa)) static void each(void) {
    struct array *array = (struct array *)allocate();
    for (long i = 0; i < array->length; i++) collect((array->is_embedded ? array->inside : array->outside)[i]);
}

__attribute__((noipa)) static void hide(void) { inverted_address = ~(uintptr_t)&object; }

int main(void) {
    stack_end = __builtin_alloca(16);
    hide();
    each();
    CHECK(total == 6);
}
