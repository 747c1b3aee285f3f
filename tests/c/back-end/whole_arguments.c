// Hand-written assembly reads all 64 bits of an `int` argument, and finds them as gcc leaves them.
// targets: x86_64
#include "../support/check.h"

long first(int);
long seventh(int, int, int, int, int, int, int);
long seventh_short(int, int, int, int, int, int, short);
long spoil(long, long, long, long, long, long, long);
__asm__(".globl first, seventh, seventh_short, spoil\n"
        "first: mov %rdi, %rax; ret\n"
        "seventh: seventh_short: spoil: mov 8(%rsp), %rax; ret");

#define SPOILED(call) (spoil(0, 0, 0, 0, 0, 0, 0x5555555555555555), call)

__attribute__((noipa)) long cut(long wide) { return first(wide); }

int main(void) {
    long wide = OPAQUE(0x100000007);
    CHECK(cut(wide) == 7 && first(wide + 1) == 8);
    CHECK(SPOILED(seventh(0, 0, 0, 0, 0, 0, wide)) == 7);
    CHECK(SPOILED(seventh(0, 0, 0, 0, 0, 0, OPAQUE(3) * 3)) == 9);
    CHECK(SPOILED(seventh(0, 0, 0, 0, 0, 0, 5)) == 5);
    CHECK(SPOILED(seventh_short(0, 0, 0, 0, 0, 0, wide)) == 7);
}
