// Callees that are never inlined, each with its reason.
// flags: -fPIC -w
// look: -O2 -fopt-info-missed
// has: did not inline 'marked' into 'main': it is marked noinline
// has: did not inline 'weak' into 'main': another definition may replace it
// has: did not inline 'exported' into 'main': another definition may replace it
// has: did not inline 'jumps' into 'main': it calls a function that returns twice
// has: did not inline 'takes_one' into 'main': the call does not match its signature
// in: main
// has: call @marked
// has: call @weak
// has: call @exported
// has: call @jumps
// has: call @takes_one
// lacks: call @hidden

#include <setjmp.h>

static __attribute__((noinline)) int marked(int x) { return x + 1; }
__attribute__((weak, visibility("hidden"))) int weak(int x) { return x + 2; }
int exported(int x) { return x + 3; }
__attribute__((visibility("hidden"))) int hidden(int x) { return x + 4; }

static int jumps(int x) {
    jmp_buf back;
    if (setjmp(back)) return x + 5;
    longjmp(back, 1);
}

static int takes_one(int x) { return x + 6; }

int main(void) {
    int (*takes_two)(int, int) = (int (*)(int, int))takes_one;
    return marked(0) + weak(0) + exported(0) + hidden(0) + jumps(0) + takes_two(0, 9) != 21;
}
