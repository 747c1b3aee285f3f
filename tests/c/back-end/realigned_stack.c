// A function with `force_align_arg_pointer` is called with a stack that is aligned to 8 bytes only.
// targets: x86_64
// look: -O0 -S -fstack-protector-all
// in: seventh
// lacks: push
// has: ud2
#include "../support/check.h"

#define REALIGNS __attribute__((force_align_arg_pointer))

/* Calls `function(1, ..., 6, last)` with the stack off by 8. */
__attribute__((naked)) long misaligned(void *function, long last) {
    __asm__("push %rsi; push %rsi; mov %rdi, %rax; mov $1, %edi; mov $2, %esi; mov $3, %edx\n"
            "mov $4, %ecx; mov $5, %r8d; mov $6, %r9d; call *%rax; add $16, %rsp; ret");
}

__attribute__((naked)) long seventh(long a, long b, long c, long d, long e, long f, long g) {
    __asm__("mov 8(%rsp), %rax; ret");
}

__attribute__((naked)) long misalignment(void) { __asm__("lea 8(%rsp), %rax; and $15, %eax; ret"); }

REALIGNS long calls(long a, long b, long c, long d, long e, long f, long g) {
    return misalignment() + seventh(a, b, c, d, e, f, g) + f;
}

REALIGNS long leaf(long a, long b, long c, long d, long e, long f, long g) {
    _Alignas(16) volatile long local[2] = {f, g};
    return (OPAQUE((long)local) & 15) + local[0] + local[1];
}

REALIGNS long dynamic(long a, long b, long c, long d, long e, long f, long g) {
    _Alignas(16) volatile long fixed[2] = {f};
    volatile long varying[g];
    varying[g - 1] = g;
    __asm__ volatile("xor %%ebx, %%ebx" ::: "rbx");
    return misalignment() + (OPAQUE((long)fixed | (long)varying) & 15) + fixed[0] + varying[g - 1];
}

int main(void) {
    CHECK(misaligned(misalignment, 0) == 8);
    CHECK(misaligned(calls, 7) == 13 && calls(1, 2, 3, 4, 5, 6, 7) == 13);
    CHECK(misaligned(leaf, 8) == 14 && misaligned(dynamic, 9) == 15);
}
