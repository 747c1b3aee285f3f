// Global register variables keep their registers under pressure, and calls do not restore them.
// flags: -ffixed-sp
// look: -O2 -S -ffixed-rbx
// lacks: %rbx
#include "../support/check.h"

#if defined __x86_64__
#define FIRST "r15"
#define SECOND "%r14"
#define STACK "rsp"
#define READ_FIRST "mov %%r15, %0"
#define STEP_FIRST "add $8, %%r15"
#elif defined __aarch64__
#define FIRST "x28"
#define SECOND "x19"
#define STACK "sp"
#define READ_FIRST "mov %0, x28"
#define STEP_FIRST "add x28, x28, 8"
#else
#define FIRST "g5"
#define SECOND "g6"
#define STACK "sp"
#define READ_FIRST "mov %%g5, %0"
#define STEP_FIRST "add %%g5, 8, %%g5"
#endif

register long *next __asm__(FIRST);
register signed char count __asm__(SECOND);
register char *stack __asm__(STACK);

__attribute__((noinline)) static long take(void) { return count--, *next++; }
__attribute__((noinline, pure)) static long peek(void) { return *next; }

/* More values live across the calls than there are registers. */
__attribute__((noinline)) static long crowded(void) {
#define EACH(step) step(a) step(b) step(c) step(d) step(e) step(f) step(g) step(h) step(i) step(j) \
    step(k) step(l) step(m) step(n) step(o) step(p) step(q) step(r) step(s) step(t)
#define TAKE(name) long name = take();
#define ADD(name) +name * OPAQUE(1)
    EACH(TAKE)
    return EACH(ADD);
}

int main(void) {
    long *callers_next, callers_count, numbers[64], *seen;
    callers_next = next;
    register long whole_count __asm__(SECOND);
    callers_count = whole_count;
    for (int i = 0; i < 64; i++) numbers[i] = i;

    next = numbers, count = 3;
    CHECK(crowded() == 190 && next == numbers + 20 && count == -17);
    CHECK(peek() == 20 && (next += 2, peek() == 22));
    __asm__ volatile(READ_FIRST : "=r"(seen));
    CHECK(seen == numbers + 22);
    __asm__(STEP_FIRST : "+r"(next));
    CHECK(*next == 23);
    for (count = 0; *next < 60; next++)
        if (*next & 1) count++;
    CHECK(count == 19);

    __asm__ volatile("" : "+r"(stack));
    CHECK((unsigned long)((char *)numbers - stack) < 8192);

    register long restored __asm__(SECOND) = callers_count;
    __asm__ volatile("" : : "r"(restored));
    next = callers_next;
}
