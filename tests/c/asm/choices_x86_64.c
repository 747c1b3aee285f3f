// Sets of registers, alternatives, commuting inputs and the rarer modifiers.
// targets: x86_64
#include "../support/check.h"

static long table[4] = {10, 11, 12, 13};

// Taken in order, the first operand would get the register that the last one needs.
static long from_sets(long a, long b, long c) {
    asm("sub %1, %0; sub %%rax, %0" : "+&acd"(a) : "ad"(b), "a"(c));
    return a;
}

// Only the second alternative admits a variable count.
#define SHIFT(value, count) ({ long it = value; asm("shlq %b1, %0" : "+r,m"(it) : "J,c"(count)); it; })

static long constant_first(long n) {
    long product;
    asm("imul %2, %1, %0" : "=r"(product) : "%r"(3L), "n"(n));
    return product;
}

// One register serves two operands that have the same value.
static long doubled(void) {
    long sum;
    asm("add %2, %0" : "=a"(sum) : "0"(21L), "a"(21L));
    return sum;
}

static unsigned __int128 square(unsigned long n) {
    unsigned __int128 product;
    asm("mulq %%rax" : "=A"(product) : "a"(n));
    return product;
}

// No local lies below the stack pointer, where the text pushes.
__attribute__((noinline)) static long survives_push(long n) {
    volatile long locals[2] = {n, n};
    asm volatile("push $0; push $0; push $0; add $24, %%rsp" ::: "rsp");
    return locals[0] + locals[1];
}

static void suffixes(void) {
    struct { char a, b; short c, d; int e, f; double g; } s = {1, 1, 1, 1, 1, 1, 4};
    asm("neg%z0 %0; neg%z1 %1; neg%z2 %2" : "+m"(s.a), "+m"(s.c), "+m"(s.e));
    asm("fld%Z1 %1; fistp%Z0 %0" : "=m"(s.d) : "m"(s.g) : "st");
    CHECK(s.a == -1 && s.b == 1 && s.c == -1 && s.d == 4 && s.e == -1 && s.f == 1);
}

static void addresses(void) {
    long second, third, (*function)(long);
    asm("mov %H2, %0; mov %a3, %1" : "=&r"(second), "=r"(third) : "m"(table), "i"(&table[2]));
    asm("lea %P1(%%rip), %0" : "=r"(function) : "i"(constant_first));
    CHECK(second == 11 && third == 12 && function == constant_first);
    void *place;
    asm("lea %c1(%%rip), %0" : "=r"(place) : "i"(&&here));
here:
    CHECK(place == &&here);
}

// Thirteen registers and the frame pointer are all that there are beside the clobbered one.
#define ADD(n) "add %" #n ", %0; "
__attribute__((noinline)) static long every_register(const long *n) {
    long sum = n[0];
    asm(ADD(1) ADD(2) ADD(3) ADD(4) ADD(5) ADD(6) ADD(7) ADD(8) ADD(9) ADD(10) ADD(11) ADD(12) ADD(13)
        : "+&r"(sum)
        : "r"(n[1]), "r"(n[2]), "r"(n[3]), "r"(n[4]), "r"(n[5]), "r"(n[6]), "r"(n[7]), "r"(n[8]), "r"(n[9]),
          "r"(n[10]), "r"(n[11]), "r"(n[12]), "r"(n[13])
        : "rax");
    return sum + n[1];
}

int main(void) {
    CHECK(from_sets(OPAQUE(20), OPAQUE(3), OPAQUE(4)) == 13 && constant_first(OPAQUE(5)) == 15);
    CHECK(SHIFT(OPAQUE(3), 2) == 12 && SHIFT(OPAQUE(3), OPAQUE(4)) == 48);
    CHECK(square(OPAQUE(3UL << 40)) == (unsigned __int128)9 << 80);
    CHECK(every_register((long[]){1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14}) == 107);
    CHECK(doubled() == 42 && survives_push(OPAQUE(4)) == 8);
    suffixes();
    addresses();
    double root = OPAQUE(9.0);
    asm("%vsqrtsd %0, %d0" : "+x"(root));
    CHECK(root == 3);
}
