// Overflow tests use the flags, products are fused, and long doubles go through a loop.
// look: -O2 -S
// has: jo
// has: fadd
// look: -O2 -S -mbmi2 -mmovbe -madx
// has: adcx
// has: mulx
// has: movbe
// look: -O2 -S --target=aarch64-linux-gnu
// has: adds
// has: fmadd
// look: -O2 -S --target=aarch64-linux-gnu -ffp-contract=off
// lacks: fmadd
#include "../support/check.h"

#define KERNEL __attribute__((noipa))

KERNEL long checked(const long *p, int n) {
    long sum = 0;
    for (int i = 0; i < n; i++)
        if (__builtin_add_overflow(sum, p[i], &sum)) return -i;
    return sum;
}

// The terms are still needed, and the sum is not the last to read them.
KERNEL int sum_or_distance(int a, int b) {
    int sum;
    return __builtin_add_overflow(a, b, &sum) ? a - b : sum;
}

KERNEL int product_or_factor(int a, int b) {
    int product;
    return __builtin_mul_overflow(a, b, &product) ? a : b + 1;
}

KERNEL unsigned long mix(unsigned long a, unsigned long b) {
    unsigned __int128 product = (unsigned __int128)a * b;
    return product ^ product >> 64;
}

KERNEL int add_limbs(unsigned long *sum, const unsigned long *a, const unsigned long *b, int n) {
    unsigned char carry = 0;
    for (int i = 0; i < n; i++) {
        unsigned long partial;
        carry = __builtin_add_overflow(a[i], b[i], &partial) | __builtin_add_overflow(partial, carry != 0, &sum[i]);
    }
    return carry;
}

KERNEL unsigned swapped(const unsigned *p) { return __builtin_bswap32(*p); }
KERNEL double line(double a, double x, double b) { return a * x + b; }

KERNEL long double dot(const double *p, int n) {
    long double sum = 0;
    for (int i = 0; i < n; i++) sum += (long double)p[i] * p[i];
    return sum;
}

int main(void) {
    long longs[] = {5, __LONG_MAX__ - 5, 1};
    CHECK(checked(longs, 2) == __LONG_MAX__ && checked(longs, 3) == -2);
    CHECK(sum_or_distance(__INT_MAX__, 9) == __INT_MAX__ - 9 && sum_or_distance(2, 3) == 5);
    CHECK(product_or_factor(1 << 20, 1 << 11) == 1 << 20 && product_or_factor(2, 3) == 4);
    CHECK(mix(1ul << 63, 6) == 3 && swapped(&(unsigned){0x01020304}) == 0x04030201);
    unsigned long limbs[2];
    CHECK(add_limbs(limbs, (unsigned long[]){-1, -1}, (unsigned long[]){3, 0}, 2) == 1 && limbs[0] == 2 && limbs[1] == 0);
    CHECK(line(2, 3, 4) == 10 && dot((double[]){1, 2, 3}, 3) == 14);
}
