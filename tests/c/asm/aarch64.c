// Constraints, modifiers and clobbers of extended asm.
// targets: aarch64
#include <assert.h>

static int difference(int a, int b) {
    int result;
    __asm__("mov %w0, %w1\n\tsub %w0, %w0, %w2" : "=&r"(result) : "r"(a), "rI"(b));
    return result;
}

static double doubled(double x) {
    __asm__("fadd %d0, %d0, %d0" : "+w"(x));
    return x;
}

static int is_below(unsigned long a, unsigned long b) {
    int below;
    __asm__("cmp %1, %2" : "=@cclo"(below) : "r"(a), "r"(b));
    return below;
}

__attribute__((noinline)) long survives(long a, long b) {
    __asm__ volatile("mov x0, 0; mov x1, 0; mov x19, 0; mov x30, 0" ::: "x0", "x1", "x19", "x30");
    return a - b;
}

int main(void) {
    int local = 5;
    __asm__("str %w1, %0" : "=m"(local) : "rZ"(0));
    assert(local == 0 && difference(local, 10) == -10 && doubled(1.25) == 2.5);
    assert(is_below(1, -1) && !is_below(2, 2) && survives(9, 4) == 5);
}
