// With -fopenmp-simd the clauses of `simd` have their meaning, and nothing calls libgomp.
// flags: -fopenmp-simd
// look: -O2
// in: dot
// has: lanewise ...fadd
#include "../support/check.h"

#ifdef _OPENMP
#error "only -fopenmp defines it"
#endif

#pragma omp declare simd uniform(factor) notinbranch
static int times(int value, int factor) { return value * factor; }

float dot(const float *a, const float *b, int n) {
    float sum = 0;
#pragma omp simd reduction(+ : sum) order(concurrent)
    for (int i = 0; i < n; i++) sum += a[i] * b[i];
    return sum;
}

int main(void) {
    float terms[19] = {1, 2, [9] = 3, [18] = 4};
    CHECK(dot(terms, terms, 19) == 30);
    int i, scratch = 1, line = 10, sum = 0, values[4];
#pragma omp parallel
#pragma omp target teams distribute parallel for simd map(tofrom : sum)
    for (i = 0; i < 4; i++) values[i] = i;
#pragma omp parallel for simd num_threads(2) private(scratch) linear(line : 2) reduction(+ : sum) safelen(4) aligned(values : 4)
    for (i = 0; i < 4; i++) {
        scratch = times(values[i], line);
        sum += scratch;
    }
#pragma omp barrier
    CHECK(i == 4 && scratch == 1 && sum == 88);
}
