// Constraints, modifiers and clobbers of extended asm.
// targets: x86_64
#include <assert.h>

static long add(long a, long b) {
    __asm__("add{q %1, %0| %0, %1}" : "+r"(a) : "g"(b) : "cc");
    return a;
}

static unsigned long high_product(unsigned long a, unsigned long b) {
    unsigned long low, high;
    __asm__("mulq %3" : "=a"(low), "=d"(high) : "0"(a), "rm"(b));
    return high;
}

// The result is written before the second input is read.
static int difference(int a, int b) {
    int result;
    __asm__("movl %1, %0\n\tsubl %2, %0" : "=&r"(result) : "r"(a), "r"(b));
    return result;
}

static unsigned short swapped(unsigned short word) {
    __asm__("xchgb %b0, %h0" : "+Q"(word));
    return word;
}

static int count_down(int n) {
    int steps = 0;
    __asm__(".Lagain%=: incl %0; decl %1; jnz .Lagain%=" : "+r"(steps), "+r"(n));
    return steps;
}

static double doubled(double x) {
    __asm__("addsd %0, %0" : "+x"(x));
    return x;
}

static _Bool carries(unsigned a, unsigned b) {
    _Bool carry;
    __asm__("addl %2, %1" : "=@ccc"(carry), "+r"(a) : "r"(b));
    return carry;
}

static long identity(long value) {
    register long in_r10 __asm__("r10") = value;
    long result;
    __asm__("movq %%r10, %0" : "=r"(result) : "r"(in_r10));
    return result;
}

__attribute__((noinline)) long survives(long a, long b) {
    __asm__ volatile("xorl %%edi, %%edi; xorl %%esi, %%esi; xorl %%ebx, %%ebx" ::: "rdi", "rsi", "rbx", "memory");
    return a - b;
}

int counter;

int main(void) {
    int local = 5;
    __asm__("addl %1, %0" : "+m"(local) : "i"(3));
    __asm__("movl $%c1, %0" : "=m"(counter) : "n"(7));
    assert(local == 8 && counter == 7 && add(2, 3) == 5 && add(local, counter) == 15);
    assert(high_product(1UL << 63, 6) == 3 && difference(local, 10) == -2 && swapped(0x1234) == 0x3412);
    assert(count_down(3) + count_down(4) == 7 && doubled(1.25) == 2.5 && identity(9) == 9);
    assert(carries(-1, 1) && !carries(1, 1) && survives(9, 4) == 5);
}
