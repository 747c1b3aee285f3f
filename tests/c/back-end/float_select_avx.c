// A choice between floats is a branch over a copy, which has two operands under AVX too.
// targets: x86_64
#include "../support/check.h"

__attribute__((target("avx"), noinline)) static float scaled(float by, unsigned long number) { return by * number; }

__attribute__((target("avx"), noinline)) static double either(double kept, double a, double b, long first) {
    return kept * (first ? a + b : b) + a;
}

int main(void) {
    if (!__builtin_cpu_supports("avx")) return 0;
    CHECK(scaled(OPAQUE(2), OPAQUE(3ul)) == 6 && scaled(OPAQUE(2), OPAQUE(3ul << 62)) == 0x3p63f);
    CHECK(either(1, 2, 4, OPAQUE(1)) == 8 && either(1, 2, 4, OPAQUE(0)) == 6);
}
