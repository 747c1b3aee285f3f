// The unwinder walks through every shape of frame.
// prints: 5
#include <alloca.h>
#include <execinfo.h>
#include <stdio.h>

#define APART __attribute__((noinline))

static volatile int sink;

APART int depth(void) {
    void *frames[32];
    return backtrace(frames, 32);
}

APART int dynamic(int size) {
    volatile char *bytes = alloca(size);
    bytes[0] = 0;
    return depth() + bytes[0];
}

APART int after_an_epilogue(int a, int b) {
    sink = depth();
    if (__builtin_expect(a == b, 1))
        return a;
    return dynamic(b) + sink * (a - 1);
}

APART int shrink_wrapped(int a, int b) {
    if (a == 0)
        return 0;
    return after_an_epilogue(a, b) + a - 1;
}

APART int large(int a) {
    volatile char bytes[5000];
    bytes[a] = 0;
    return shrink_wrapped(a, 40) + bytes[a];
}

APART int saving(int a, int b, int c) { return large(a) + a + b - c; }

int main(void) {
    sink = 1;
    int inner = saving(sink, 2, 3);
    printf("%d\n", inner - depth());
}
