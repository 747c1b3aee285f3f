// What an optimizer would inline, merge or drop is counted all the same.
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static int never_called(int n) {
    return n + 1;
}

static inline int never_mentioned(int n) {
    return n + 2;
}

static inline int only_in_dead_code(int n) {
    return n + 3;
}

static inline int small(int n) {
    return n > 2 ? n * 3 : n - 1;
}

__attribute__((const)) static int square(int n) {
    return n * n;
}

__attribute__((no_profile_instrument_function)) static int exempt(int n) {
    return n ? small(n) : 7;
}

static int sum(int count, ...) {
    va_list list;
    int total = 0;
    va_start(list, count);
    while (count--)
        total += va_arg(list, int);
    va_end(list);
    return total;
}

static int branchless(int a, int b, double x) {
    int least = a < b ? a : b;
    int size = abs(a - b);
    int truth = a == b ? 1 : 0;
    return least + size + truth + (int)sqrt(x);
}

int main(void) {
    int known = 1, total = 0;
    char text[8];
    if (known)
        total = 1;
    if (0)
        total = only_in_dead_code(1);
    for (int i = 0; i < 6; i++) {
        total += small(i);
        total += square(4);
        total += exempt(i);
        total += sum(2, i, i);
        total += branchless(i, 3, i);
        memset(text, 0, sizeof text);
    }
    return total == 0;
}
