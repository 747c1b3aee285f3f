// Shrink-wrapping, shared and over-aligned slots, dynamic allocation, tail calls and setjmp.
// look: -O2 -S
#include <assert.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#define APART __attribute__((noinline))

static int calls;
APART void touch(void *memory, int size) { memset(memory, ++calls, size); }

// The early exit comes before the prologue.
// in: touch_twice
// has: test
// then: .cfi_def_cfa_offset
APART int touch_twice(char *memory, int size) {
    if (!memory)
        return 0;
    touch(memory, size);
    touch(memory, size);
    return size;
}

// in: two_scopes
// has: subq $10
APART void two_scopes(void) {
    { char first[1000]; touch(first, sizeof first); }
    { char second[1000]; touch(second, sizeof second); }
}

// in: forward
// has: jmp touch
APART void forward(char *memory) { touch(memory, 1); }

APART long last_of_eight(long a, long b, long c, long d, long e, long f, long g, long h) {
    return a + b + c + d + e + f + g == 28 ? h : 0;
}

APART void aligned_beside_dynamic(int size) {
    _Alignas(256) char fixed[3];
    for (int round = 0; round < 100000; round++) {
        char dynamic[size];
        touch(fixed, 3);
        touch(dynamic, size);
        assert(last_of_eight(1, 2, 3, 4, 5, 6, 7, -1) == -1);
        assert((uintptr_t)fixed % 256 == 0 && fixed[2] == (char)(calls - 1));
        assert(dynamic[0] == (char)calls && dynamic[size - 1] == (char)calls);
    }
}

struct wide { _Alignas(64) long value; };

APART long second_wide(int count, ...) {
    va_list list;
    va_start(list, count);
    va_arg(list, struct wide);
    long value = va_arg(list, struct wide).value;
    va_end(list);
    return value;
}

static jmp_buf escape;
APART void leave(long a, long b) { if (a != b) longjmp(escape, 1); }
APART long next(void) { return ++calls; }

// The values are dead on the path that jumps, yet must survive it.
APART long survivors(void) {
    long a = next(), b = next(), c = next(), d = next(), e = next(), f = next(), g = next(), h = next();
    if (setjmp(escape))
        return (h - a) + (g - b) + (f - c) + (e - d);
    long p = a * 3, q = b * 5, r = c * 7, s = d + 9, t = e + 11, u = f + 13, v = g + 15, w = h + 17;
    next();
    leave(p + q + r + s, t + u + v + w);
    return 0;
}

int main(void) {
    char bytes[4];
    assert(touch_twice(0, 4) == 0 && touch_twice(bytes, 4) == 4 && bytes[3] == 2);
    two_scopes();
    forward(bytes);
    assert(bytes[0] == 5);
    aligned_beside_dynamic(1001);
    assert(second_wide(2, (struct wide){1}, (struct wide){2}) == 2);
    assert(survivors() == 16);
}
