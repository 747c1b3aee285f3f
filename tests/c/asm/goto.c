// `asm goto` leaves by any of its labels or by its end, and its outputs hold on every way out.
#include "../support/check.h"

// Adds one to `counter`, then jumps to `first` if `way` is 1, and to `second` if it is 2.
#if defined __x86_64__
#define DISPATCH "incq %0; cmpq $1, %1; je %l[first]; cmpq $2, %1; je %l4"
#elif defined __aarch64__
#define DISPATCH "add %0, %0, 1; cmp %1, 1; b.eq %l[first]; cmp %1, 2; b.eq %l4"
#else
#define DISPATCH "inc %0; cmp %1, 1; be %%xcc, %l[first]; nop; cmp %1, 2; be %%xcc, %l4; nop"
#endif

static int cleaned;
static void clean(int *amount) { cleaned += *amount; }

static inline long choose(long way, long counter) {
    {
        __attribute__((cleanup(clean))) int amount = 1;
        asm goto(DISPATCH : "+&r"(counter) : "r"(way) : "cc" : first, second);
    }
    return counter;
first:
    return 100 + counter;
second:
    return 200 + counter;
}

// A jump backward makes a loop.
static long count_while_first(long counter) {
first:;
    long way = counter < 10;
    asm volatile goto(DISPATCH : "+&r"(counter) : "r"(way) : "cc" : first, second);
second:
    return counter;
}

int main(void) {
    CHECK(choose(0, 5) == 6);
    CHECK(choose(1, 6) == 107);
    CHECK(choose(2, 7) == 208);
    CHECK(cleaned == 3);
    CHECK(count_while_first(0) == 11);
    return 0;
}
