// Reductions of array sections, and those that the program declares.
// flags: -fopenmp -Wall -Wextra -Werror
#include "../support/check.h"

struct range { int low, high; };
static void widen(struct range *whole, const struct range *part) {
    if (part->low < whole->low) whole->low = part->low;
    if (part->high > whole->high) whole->high = part->high;
}
#pragma omp declare reduction(hull : struct range : widen(&omp_out, &omp_in)) initializer(omp_priv = omp_orig)
#pragma omp declare reduction(+ : struct range : omp_out.low += omp_in.low, omp_out.high += omp_in.high)
#pragma omp declare reduction(times : int, double : omp_out *= omp_in) initializer(omp_priv = {1})

// Only the section is copied: no stack would hold the array.
static char huge[1 << 27];

static void sections(int *counts, int n) {
    long rows[4][n];
    __builtin_memset(rows, 0, sizeof rows);
#pragma omp parallel for num_threads(3) reduction(+ : counts[2:n], rows[1:2][:], huge[1000:2])
    for (int i = 0; i < 30; i++) {
        counts[2 + i % n]++;
        rows[1 + i % 2][i % n] += sizeof rows / sizeof **rows;
        huge[1000 + i % 2]++;
    }
    CHECK(counts[1] == 0 && counts[2] == 11 && counts[4] == 10 && huge[1001] == 15);
    CHECK(rows[0][2] == 0 && rows[1][0] == 60 && rows[2][2] == 60 && rows[3][0] == 0);
}

int main(void) {
    sections((int[5]){[2] = 1}, 3);
    struct range hull = {5, 5}, sums[2] = {{1, 1}};
    double product = 2;
    _Complex double turn = 1;
#pragma omp parallel for num_threads(3) reduction(hull : hull) reduction(+ : sums) reduction(times : product) reduction(* : turn)
    for (int i = 1; i <= 6; i++) {
        widen(&hull, &(struct range){i + 2, i + 2});
        sums[i % 2].high += i;
        product *= i;
        turn *= 1.0i;
    }
    CHECK(hull.low == 3 && hull.high == 8 && sums[0].low == 1 && sums[0].high == 13 && sums[1].high == 9);
    CHECK(product == 1440 && turn == -1);
    {
        // It hides the outer one, initializer and all.
#pragma omp declare reduction(times : int : omp_out += omp_in)
        int count = 0;
#pragma omp parallel num_threads(3) reduction(times : count)
        count += 2;
        CHECK(count == 6);
    }
}
