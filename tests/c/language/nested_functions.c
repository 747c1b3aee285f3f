// Nested functions reach the locals around them, by direct calls and through trampolines.
#include <stdarg.h>
#include <stdlib.h>

#include "../support/check.h"

struct large { long parts[6]; };

__attribute__((noipa)) static long apply(long (*function)(long), long value) { return function(value); }

static void captures(int n, struct large argument) {
    int count = 0, matrix[n][n + 1];
    register long double wide = 0.5L;
    struct { char bytes[n]; int last; } record, copy;
    void fill(int value) {
        int inner(int row) { return count++ + row + argument.parts[5]; }
        for (int row = 0; row < n; row++) matrix[row][n] = value + inner(row);
        wide *= sizeof matrix;
        record.last = value;
        copy = record;
    }
    fill(100);
    CHECK(count == 3 && matrix[2][3] == 111 && wide == 24 && copy.last == 100);
}

// One is called before its definition, which is never passed.
static int parity(int number) {
    int steps = 0;
    auto int is_odd(int);
    int is_even(int n) { return n == 0 || is_odd(n - 1); }
    int result = is_even(number);
    return 100 * result + steps;
    int is_odd(int n) { return steps++, n != 0 && is_even(n - 1); }
}

// Each call has a trampoline of its own, and each round an array.
static long depths(long depth, long (*outer)(long)) {
    long total = 0;
    for (int size = 1; size <= 2; size++) {
        long weights[size];
        long add(long value) { return value + weights[size - 1] + (outer ? outer(0) : 0); }
        weights[size - 1] = depth * size;
        total += depth ? depths(depth - 1, add) : apply(add, 1);
    }
    return total;
}

// The chain takes no place among the arguments, however many there are.
static void conventions(long bias) {
    struct large many(long a, long b, long c, long d, long e, long f, long g, double h, struct large i, float j) {
        return (struct large){{a + b + c + d + e + f + g + bias, h + j, i.parts[5]}};
    }
    double sum(int count, ...) {
        va_list list;
        double total = bias;
        va_start(list, count);
        while (count--) total += va_arg(list, int) * va_arg(list, double);
        va_end(list);
        return total;
    }
    long old_style(a, b) short a; double b; { return a * b + bias; }
    struct large in = {{[5] = 9}}, direct = many(1, 2, 3, 4, 5, 6, 7, 8, in, 2);
    struct large indirect = OPAQUE(&many)(1, 2, 3, 4, 5, 6, 7, 8, in, 2);
    CHECK(direct.parts[0] == 1028 && direct.parts[1] == 10 && direct.parts[2] == 9);
    CHECK(!__builtin_memcmp(&direct, &indirect, sizeof direct));
    CHECK(sum(2, 1, 2.0, 3, 4.0) == 1014 && OPAQUE(&sum)(4, 1, 2.0, 3, 4.0, 5, 6.0, 7, 8.0) == 1100);
    CHECK(old_style(2, 1.5) == 1003 && OPAQUE(&old_style)(2, 1.5) == 1003);
}

static void in_expressions(int direction) {
    int values[] = {2, 3, 1}, cleaned = 0;
    qsort(values, 3, sizeof *values, ({
        int compare(const void *a, const void *b) { return direction * (*(const int *)a - *(const int *)b); }
        compare;
    }));
    void clean(int *value) { cleaned += *value; }
    {
        int __attribute__((cleanup(clean))) guarded = 4;
    }
    CHECK(values[0] == 3 && values[2] == 1 && cleaned == 4);
}

// It reaches no local, so its address outlives the call.
static long (*doubler(void))(long) {
    long twice(long n) { return n ? 2 + twice(n - 1) : 0; }
    return twice;
}

int main(void) {
    captures(3, (struct large){{[5] = 7}});
    CHECK(parity(6) == 103 && parity(5) == 3);
    CHECK(depths(2, 0) == 44);
    conventions(1000);
    in_expressions(-1);
    long (*kept)(long) = doubler();
    conventions(1000);
    CHECK(apply(kept, 4) == 8);
}
