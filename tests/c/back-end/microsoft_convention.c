// `ms_abi` in every position, and the registers that such a function keeps. Calls to and from gcc's
// code are generated elsewhere.
// targets: x86_64
// look: -O2 -S
// has: .cfi_offset 23,
// has: jmp...scale
#include "../support/check.h"

#define MS __attribute__((ms_abi))
#define APART __attribute__((noipa))

MS APART long scale(long a, double b, int c, float d, long e) { return a * b + c * d + e; }
MS APART long scale_two(long a, double b) { return a * b; }
MS long forward(long a, double b) { return scale_two(a + 1, b); }
APART long MS in_the_middle(long a) { return a + 1; }
APART char *MS after_a_star(char *text) { return text + 1; }
long at_the_end(long) MS;
APART MS long at_the_end(long a) { return a + 2; }
__attribute__((sysv_abi)) long usual(long a) { return a + 3; }

typedef long MS Function(long);
typedef long(MS *Pointer)(long);
struct table { MS long (*first)(long); long (*second)(long) MS; };
APART long (MS *choose(int which))(long) { return which ? in_the_middle : at_the_end; }
APART long apply(MS long callback(long), long a) { return callback(a); }

_Static_assert(__builtin_types_compatible_p(Function *, Pointer), "");
_Static_assert(!__builtin_types_compatible_p(Function, long(long)), "");
_Static_assert(__builtin_types_compatible_p(__typeof__(usual), long(long)), "");

static double sum_list(int count, __builtin_ms_va_list list) {
    double total = 0;
    while (count--) total += __builtin_va_arg(list, double);
    return total;
}

MS APART double sum_twice(int count, ...) {
    __builtin_ms_va_list list, copy;
    __builtin_ms_va_start(list, count);
    __builtin_ms_va_copy(copy, list);
    double total = sum_list(count, list) + sum_list(count, copy);
    __builtin_ms_va_end(list);
    return total;
}

APART void spoil(void) {
    __asm__ volatile("xor %%esi, %%esi; xor %%edi, %%edi; pxor %%xmm6, %%xmm6; pxor %%xmm15, %%xmm15"
                     ::: "rsi", "rdi", "xmm6", "xmm15");
}

_Thread_local int counter;
MS void by_a_call(int bytes) { spoil(); }
MS void by_thread_data(int bytes) { counter++; }
MS void by_a_clobber(int bytes) { __asm__ volatile("xor %%esi, %%esi; pxor %%xmm15, %%xmm15" ::: "rsi", "xmm15"); }
MS void on_one_path(int bytes) { if (bytes) spoil(); }
MS void with_an_array(int bytes) { volatile char array[bytes + 1]; array[bytes] = 1; spoil(); }

/* Calls with 1 in four of the registers that must be kept, and gives their sum. */
__attribute__((naked)) long kept_by(void(MS *function)(int), int bytes) {
    __asm__("sub $40, %rsp; mov %rdi, %rax; mov %esi, %ecx\n"
            "mov $1, %esi; mov $1, %edi; movq %rsi, %xmm6; movq %rsi, %xmm15; call *%rax\n"
            "movq %xmm6, %rax; movq %xmm15, %rcx; add %rcx, %rax; add %rsi, %rax; add %rdi, %rax\n"
            "add $40, %rsp; ret");
}

int main(void) {
    CHECK(scale(2, 3.0, 4, 5.0f, 6) == 32 && forward(2, 2.0) == 6 && *after_a_star("ab") == 'b');
    struct table table = {choose(1), choose(0)};
    CHECK(OPAQUE(table.first)(1) == 2 && OPAQUE(table.second)(1) == 3 && usual(1) == 4);
    CHECK(apply(at_the_end, 5) == 7 && ((MS long (*)(long))OPAQUE((void *)at_the_end))(6) == 8);
    CHECK(sum_twice(5, 1.0, 2.0, 3.0, 4.0, 5.0) == 30);
    void(MS *functions[])(int) = {by_a_call, by_thread_data, by_a_clobber, on_one_path, with_an_array};
    for (int i = 0; i < 10; i++) CHECK(kept_by(functions[i / 2], i % 2 * 100) == 4);
}
