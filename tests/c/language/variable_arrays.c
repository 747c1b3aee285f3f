// Variable-length arrays: sizes are fixed where they are declared, and the stack is given back.
#include "../support/check.h"
#include <alloca.h>

static int trace(int n, int matrix[n][n]) {
    int sum = 0;
    for (int i = 0; i < n; i++) sum += matrix[i][i];
    n = 0;
    return sum + sizeof *matrix;
}

static void __attribute__((noinline)) allocations_are_distinct(int bytes) {
    char *first = alloca(bytes), *second = alloca(bytes);
    CHECK(OPAQUE(first) != second);
}

int unspecified(int, int[*][*]);

int main(void) {
    int n = OPAQUE(3);
    typedef char Line[n++];
    Line lines[2];
    CHECK(n == 4 && sizeof(Line) == 3 && sizeof lines == 6 && &lines[1] - &lines[0] == 1);

    int matrix[n][n];
    for (int i = 0; i < 16; i++) matrix[i / 4][i % 4] = i;
    CHECK(trace(n, matrix) == 30 + 16);
    int (*row)[n] = matrix;
    CHECK((*++row)[1] == 5 && ((int (*)[n / 2])matrix)[3][1] == 7);
    CHECK(sizeof *row++ == 16 && row == matrix + 2);
    CHECK(sizeof(int[n++]) == 16 && n == 5);

    for (int round = 0; round < 100000; round++) {
        volatile char large[n * 1000];
        large[0] = 1;
        if (round % 2) continue;
    }
    int rounds = 0;
again:;
    volatile char large[n * 1000];
    large[0] = 1;
    if (++rounds < 100000) goto again;
    allocations_are_distinct(n);
}
