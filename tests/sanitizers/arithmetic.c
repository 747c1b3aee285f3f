// flags: -fsanitize=undefined,float-cast-overflow,float-divide-by-zero
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

volatile int most = INT_MAX, least = INT_MIN, one = 1, minus_one = -1, zero;
volatile long large = 1L << 62, far = 1L << 32;
volatile __int128 wide = (__int128)1 << 126;
volatile double huge = 1e30, edge = 2147483647.5, low_edge = -2147483648.5, small = -0.5, nought;
volatile long double long_huge = 1e30L;
volatile unsigned long sink;
struct { unsigned long bits : 40; long wide : 40; } field = {1, 1};

static inline int twice(int number) {
    return number * 2; // report: 2147483647 * 2 cannot be represented in type 'int'
}

__attribute__((no_sanitize("signed-integer-overflow"))) static int wraps(int number) { return number + 1; }
__attribute__((no_sanitize_undefined)) static int shifts(int number) { return number << 31; }

int main(void) {
    sink = most + one;   // report: signed integer overflow: 2147483647 + 1
    sink = most + 2;     // report: signed integer overflow: 2147483647 + 2
    sink = least - 1;    // report: signed integer overflow: -2147483648 - 1
    sink = least + -3;   // report: signed integer overflow: -2147483648 + -3
    sink = zero - least; // report: signed integer overflow: 0 - -2147483648
    sink = large * 4;    // report: in type 'long int'
    sink = wide * 4;     // report: in type '__int128'
    sink = -least;       // report: negation of -2147483648
    sink = abs(least);   // report: negation of -2147483648
    sink = twice(most);
    sink = one << far;   // report: shift exponent 4294967296 is too large for 32-bit type 'int'
    sink = 1u >> minus_one; // report: shift exponent -1 is negative
    sink = most << 1;    // report: left shift of 2147483647 by 1 places
    sink = minus_one << one; // report: left shift of negative value -1
    sink = one & (unsigned)(1 << 31 | 4); // report: left shift of 1 by 31 places
    sink = -INT_MIN;     // report: negation of -2147483648
    field.bits <<= 120 * one; // report: shift exponent 120 is too large
    sink = field.wide << 45 * one; // report: left shift of 1 by 45 places
    sink = __builtin_clz(zero);  // report: passing zero to clz()
    sink = __builtin_ctzl(zero); // report: passing zero to ctz()
    sink = (int)huge;            // report: 1e+30 is outside the range of representable values of type 'int'
    sink = (char)long_huge;      // report: is outside the range of representable values of type 'char'
    sink = (unsigned)(small * 2); // report: -1 is outside the range
    sink = huge / nought > 0;    // report: division by zero
    { int lengths[zero]; sink = sizeof lengths; } // report: bound evaluates to non-positive value 0

    /* All of these are right. */
    sink = (most - 1) + one, sink = least + most, sink = -most, sink = (unsigned)most + 1;
    sink = one << 30, sink = 1u << 31 * one, sink = minus_one >> 31, sink = (long)most << 32;
    sink = (int)edge, sink = (int)low_edge, sink = (unsigned)small, sink = (_Bool)huge;
    sink = __builtin_ffs(zero) + __builtin_clrsb(minus_one), sink = least / one;
    sink = wraps(most), sink = shifts(most);
    enum { HIGH = 1 << 31 };
    switch (one) case 1 << 31: sink = HIGH;
    sink = 1u << 31, sink = one ? 1 << 30 : 1 << 40;
    char narrow = CHAR_MAX;
    sink = ++narrow;
    field.bits = 1ul << 32, field.wide = -(1L << 36);
    field.bits <<= 1, field.wide >>= 4 * one;
    if (field.bits == 1ul << 33 && field.wide == -(1L << 32)) puts("done");
}
