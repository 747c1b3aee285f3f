// A jump between frames leaves a global register variable as it is.
// targets: x86_64 aarch64
#include "../support/check.h"

#ifdef __x86_64__
register int pinned asm("ebx");
register long whole asm("r12");
#else
register int pinned asm("w20");
register long whole asm("x21");
#endif

int main(void) {
    __label__ out;
    __attribute__((noipa)) void leave(void) {
        pinned++, whole++;
        goto out;
    }
    pinned = 1, whole = 10;
    leave();
    return 1;
out:
    CHECK(pinned == 2 && whole == 11);
    // The caller of `main` expects these registers to be kept.
    __builtin__exit(0);
}
