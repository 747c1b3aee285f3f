// Variables with a named register: as operands, in the registers that the back end uses as scratch,
// and as a way to read the stack pointer.
#include "../support/check.h"

#if defined __x86_64__
#define STACK "rsp"
#define BIAS 0
#define FIRST "r10"
#define SECOND "r11"
#define SUM "lea (%%r10, %%r11), %0"
#define FRAME "rbp"
#elif defined __aarch64__
#define STACK "sp"
#define BIAS 0
#define FIRST "x16"
#define SECOND "x30"
#define SUM "add %0, x16, x30"
#define FRAME "x29"
#else
#define STACK "sp"
#define BIAS 2047
#define FIRST "g1"
#define SECOND "o7"
#define SUM "add %%g1, %%o7, %0"
#endif

__attribute__((noinline)) static void touch(volatile void *place) { asm("" : : "r"(place) : "memory"); }

// The far slot and the long constant need scratch registers.
__attribute__((noinline)) static long sum(long a, int b) {
    volatile long far[9000];
    far[0] = far[8999] = 0;
    register long first asm(FIRST) = a;
    register long second asm(SECOND) = b;
    long result;
    asm(SUM : "=&r"(result) : "r"((long)first), "r"(second), "r"(far[0]), "r"(0x1234567890abcdef), "m"(far[8999]));
    return result;
}

__attribute__((noinline)) static long fall_of_stack(int bytes) {
    register char *stack asm(STACK);
    char *before = stack, here;
    CHECK((unsigned long)(&here - (before + BIAS) + 256) < 1024);
    touch(__builtin_alloca(bytes));
    asm volatile("" : "+r"(stack));
    return before - stack;
}

#ifdef FRAME
// A function that is only asked to keep a frame pointer gives it up.
__attribute__((noinline)) static long through_frame_pointer(long value) {
    register long held asm(FRAME) = value;
    volatile long local = 1;
    asm volatile("" : "+r"(held));
    return held + local;
}

__attribute__((noinline)) static int sees_frame_pointer(void) {
    register void *frame asm(FRAME);
    void *seen;
    asm("" : "=r"(seen) : "0"(frame));
    return frame == __builtin_frame_address(0) && seen == frame;
}
#endif

int main(void) {
    CHECK(sum(OPAQUE(30), OPAQUE(12)) == 42);
    CHECK(fall_of_stack(OPAQUE(4000)) >= 4000);
#ifdef FRAME
    CHECK(through_frame_pointer(OPAQUE(4)) == 5 && sees_frame_pointer());
#endif
}
