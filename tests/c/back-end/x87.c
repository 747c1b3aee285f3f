// long double, on x86-64 the x87 stack: deep trees, loops that swap values, calls and conversions.
#include <assert.h>
#include <stdarg.h>

#define APART __attribute__((noinline))

APART long double deep(long double *v) {
    return v[0] - (v[1] - (v[2] - (v[3] - (v[4] - (v[5] - (v[6] - (v[7] - (v[8] - v[9] / v[1]))))))));
}

APART long double fibonacci(int n) {
    long double a = 0, b = 1;
    while (n--) {
        long double sum = a + b;
        a = b;
        b = sum;
    }
    return a;
}

APART long double sum(int count, ...) {
    va_list list;
    va_start(list, count);
    long double total = 0;
    while (count--)
        total += va_arg(list, long double) * va_arg(list, int);
    va_end(list);
    return total;
}

APART long double larger(long double a, long double b) { return a > b ? a : b; }
APART int order(long double a, long double b) { return (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a != b); }
APART long to_long(long double x) { return x; }
APART unsigned long to_unsigned(long double x) { return x; }
APART long double from_unsigned(unsigned long x) { return x; }

static int calls;
APART long double ignored(void) { return ++calls; }

int main(void) {
    long double v[10] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    for (int i = 0; i < 20; i++)
        ignored();
    assert(deep(v) == 0 && to_unsigned(fibonacci(93)) == 12200160415121876738UL);
    assert(sum(2, 1.5L, 2, 0.25L, 4) == 4 && larger(1, 2) == 2 && larger(-1, -2) == -1);
    assert(order(1, 2) == 11 && order(2, 2) == 6 && order(3, 2) == 8 && order(__builtin_nanl(""), 2) == 8);
    assert(to_long(-2.9L) == -2 && to_long(2.9L) == 2 && from_unsigned(-1UL) == 18446744073709551615.0L);
    assert((float)fibonacci(10) == 55 && (double)-fibonacci(11) == -89 && (int)fibonacci(12) == 144);
}
