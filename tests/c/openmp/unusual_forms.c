// Loops and atomic statements beside the usual spellings, which work with gcc.
// flags: -fopenmp
#include "../support/check.h"

#define ROUNDS 20000

static void updates_in_other_spellings(void) {
    int plain = 0, bracketed = 0, cast = 0, table[2] = {0};
    unsigned chained = 0;
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < ROUNDS; i++) {
        int seen, minus = -1;
#pragma omp atomic
        plain = (plain + 1);
#pragma omp atomic capture
        { seen = bracketed; bracketed = (bracketed + 1); }
#pragma omp atomic capture
        { seen = cast; cast = (int)(cast + 1); }
#pragma omp atomic capture
        { seen = chained; chained = chained + 3 - 2; }
#pragma omp atomic
        table[__builtin_abs(minus)] = table[__builtin_abs(minus)] + 1;
        CHECK(seen < ROUNDS);
    }
    CHECK(plain == ROUNDS && bracketed == ROUNDS && cast == ROUNDS && chained == ROUNDS && table[1] == ROUNDS);
}

static void bounds_below_the_range(int none) {
    long runs = 0;
#pragma omp parallel for reduction(+ : runs)
    for (unsigned short i = 0; i <= none - 1; i++) runs++;
#pragma omp simd reduction(+ : runs)
    for (unsigned i = 0; i <= (long)none - 1; i++) runs++;
    CHECK(runs == 0);
    // A bound within the range takes the variable's type.
    unsigned long five = none + 5;
#pragma omp parallel for reduction(+ : runs)
    for (int i = -3; i < five; i++) runs++;
    CHECK(runs == 8);
}

static void bodies_that_assign_the_variable(int count) {
    int highest = 0, lowest = count;
#pragma omp parallel for num_threads(4) reduction(max : highest)
    for (int i = 0; i < count; i++) {
        highest = i;
        if (i == 80) i = count;
    }
#pragma omp parallel for num_threads(1) reduction(min : lowest)
    for (int i = count - 1; i >= 0; i--) lowest = i--;
    CHECK(highest == 80 && lowest == 1);
}

static void an_outer_label(void) {
    void *inside = 0;
#pragma omp parallel num_threads(1)
    inside = &&after;
after:
    CHECK(inside == &&after);
}

int main(void) {
    updates_in_other_spellings();
    bounds_below_the_range(OPAQUE(0));
    bodies_that_assign_the_variable(OPAQUE(100));
    an_outer_label();
    return 0;
}
