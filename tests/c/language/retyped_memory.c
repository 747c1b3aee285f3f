// Allocated memory has the type of its last store, so types reorder no stores, and sink no load.
// flags: -ftree-vectorize
// look: -O3 -fopt-info
// has: retyped_memory.c:...kept a place in a register
#include <stdlib.h>
#include <string.h>

#include "../support/check.h"

#define CASE __attribute__((noipa)) void

CASE count_then_float(long *count, double *value, int n) {
    for (int i = 0; i < n; i++) {
        *count = i;
        if (i % 2 == 0) *value = 2.5;
    }
}

CASE both_promoted(long *count, double *value, int n) {
    for (int i = 0; i < n; i++) {
        *count = i;
        *value = i + 0.5;
    }
}

CASE row_around_a_store(int *row, float *one, const int *restrict from) {
    row[0] = from[0] + 1, row[1] = from[1] + 1, row[2] = from[2] + 1;
    *one = 2.5f;
    row[3] = from[3] + 1;
}

CASE loads_before_a_store(int *restrict to, int *row, float *one) {
    int a = row[0] * 3 + 1, b = row[1] * 3 + 1, c = row[2] * 3 + 1, d = row[3] * 3 + 1;
    *one = 2.5f;
    to[0] = a, to[1] = b, to[2] = c, to[3] = d;
}

CASE two_rows(int *ints, float *floats, int n) {
    for (int i = 0; i < n; i++) ints[i] = i, floats[i] = 1;
}

CASE store_ahead_of_load(int *restrict to, float *floats, int *ints, int n) {
    for (int i = 0; i < n; i++) floats[i] = 1, to[i] = ints[i];
}

struct first { int x; };
struct second { int y; };

__attribute__((noipa)) int same_value_new_type(struct first *a, struct second *b, struct second *c) {
    int value = c->y;
    a->x = value;
    ((struct second *)a)->y = value;
    return b->y;
}

int main(void) {
    void *memory = malloc(65 * sizeof(int));
    int *ints = memory, out[64];
    float *floats = memory;
    count_then_float(memory, memory, 5);
    CHECK(*(double *)memory == 2.5);
    count_then_float(memory, memory, 6);
    CHECK(*(long *)memory == 5);
    both_promoted(memory, memory, 6);
    CHECK(*(double *)memory == 5.5);

    row_around_a_store(memory, memory, (int[4]){0});
    CHECK(floats[0] == 2.5f);
    for (int i = 0; i < 4; i++) ints[i] = i;
    loads_before_a_store(out, ints, floats);
    CHECK(out[0] == 1 && out[3] == 10);

    two_rows(ints, floats + 1, 64);
    for (int i = 0; i < 64; i++) CHECK(ints[i] == i);
    ints[64] = 64;
    store_ahead_of_load(out, floats, ints + 1, 64);
    for (int i = 0; i < 64; i++) CHECK(out[i] == i + 1);
    CHECK(same_value_new_type(memory, memory, &(struct second){7}) == 7);
}
