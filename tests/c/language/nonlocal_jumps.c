// After a nonlocal goto or `__builtin_longjmp`, every local has its latest value, and every caller its registers.
#include "../support/check.h"

static void *buffer[5];

// It is deep, and has its own use for the registers that calls keep.
__attribute__((noipa)) static long descend(int depth, void (*bottom)(void)) {
    long a = OPAQUE(depth), b = OPAQUE(a + 1), c = OPAQUE(b + 1), d = OPAQUE(c + 1), e = OPAQUE(d + 1);
    double x = OPAQUE(1.5), y = OPAQUE(2.5);
    char filler[100];
    __builtin_memset(OPAQUE(&filler[0]), -1, sizeof filler);
    long below = depth ? descend(depth - 1, bottom) : (bottom(), 0);
    return below * a + b * c + d * e + x * y;
}

static void jump(void) { __builtin_longjmp(buffer, 1); }

__attribute__((noipa)) static int built_in(int rounds) {
    int seen = 0, pair[2] = {0, 0};
    if (__builtin_setjmp(buffer)) seen += 10;
    while (rounds > 0) {
        rounds--, seen++, pair[1] += 100;
        descend(12, jump);
        seen = pair[1] = -1;
    }
    return seen + pair[1];
}

__attribute__((noipa)) static int two_labels(int which) {
    __label__ first, second;
    int progress = 1;
    void leave(void) {
        void further(void) { goto second; }
        if (which) further();
        goto first;
    }
    progress = 2;
    descend(3, leave);
    return -1;
first:
    progress += 10;
second:
    return progress;
}

// The stack must neither grow with each jump, nor give up the array.
__attribute__((noipa)) static int with_array(int n) {
    __label__ again;
    int array[n], rounds = 0;
    void retry(void) { goto again; }
    for (int i = 0; i < n; i++) array[i] = i;
again:
    if (++rounds < 20000) descend(2, retry);
    return array[0] + array[n - 1];
}

static int by_address(void) {
    __label__ there;
    void *place(void) { return &&there; }
    goto *place();
    return 0;
there:
    return 1;
}

#ifndef __sparc__
// A continuation, as in Ruby: the stack is copied first, and the place is saved afterwards.
static char *stack_top, *stack_end, stack_copy[1 << 14];

__attribute__((noipa)) static void copy_stack(void) {
    stack_top = (char *)__builtin_alloca(16);
    for (volatile char *at = stack_top; at < stack_end; at++) stack_copy[at - stack_top] = *at;
}

__attribute__((noipa)) static void put_stack_back(void) {
    for (volatile char *at = stack_top; at < stack_end; at++) *at = stack_copy[at - stack_top];
    jump();
}

__attribute__((noipa)) static int capture(void) {
    copy_stack();
    return __builtin_setjmp(buffer) ? 2 : 1;
}

__attribute__((noipa)) static int continued(long kept) {
    static int total;
    stack_end = __builtin_alloca(16);
    total += capture();
    // Room for the frames that come back.
    if (total < 5) OPAQUE((char *)__builtin_alloca(sizeof stack_copy)), put_stack_back();
    return total + kept;
}
#endif

int main(void) {
    long a = OPAQUE(1), b = OPAQUE(2), c = OPAQUE(3), d = OPAQUE(4), e = OPAQUE(5), f = OPAQUE(6);
    double x = OPAQUE(7.0), y = OPAQUE(8.0);
    CHECK(built_in(3) == 333);
    CHECK(two_labels(0) == 12 && two_labels(1) == 2);
    CHECK(with_array(40) == 39);
    CHECK(by_address());
#ifndef __sparc__ // Its windows would have to be flushed before the copy.
    CHECK(continued(100) == 105);
#endif
    CHECK(a == 1 && b == 2 && c == 3 && d == 4 && e == 5 && f == 6 && x == 7 && y == 8);
}
