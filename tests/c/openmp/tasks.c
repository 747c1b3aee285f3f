// What tasks copy and when, what they share, and the order that dependences give them.
// flags: -fopenmp -Wall -Wextra -Werror
#include <omp.h>

#include "../support/check.h"

static int fibonacci(int n) {
    int a, b;
    if (n < 2) return n;
#pragma omp task shared(a) final(n < 5) mergeable
    a = fibonacci(n - 1);
#pragma omp task shared(b) untied priority(1)
    b = fibonacci(n - 2);
#pragma omp taskyield
#pragma omp taskwait
    return a + b;
}

static int global = 3;

// The second task waits for the first, which waits until the originals have changed.
static void copies(int n) {
    struct { _Alignas(32) int member; } record = {2};
    int plain = 1, array[n], shared = 0, go = 0, result = 0;
    array[n - 1] = 4;
#pragma omp taskgroup
    {
#pragma omp task shared(go) depend(out : array[0:n])
        for (int seen = 0; !seen;) {
#pragma omp atomic read seq_cst
            seen = go;
        }
#pragma omp task shared(shared, result) firstprivate(global) depend(in : array[0])
        {
            CHECK((unsigned long)&record % 32 == 0);
            result = plain + 10 * record.member + 100 * global + 1000 * array[n - 1] + 10000 * shared;
            plain = record.member = global = array[n - 1] = -1;
        }
        plain = record.member = global = array[n - 1] = 0;
        shared = 5;
#pragma omp atomic write seq_cst
        go = 1;
    }
    CHECK(result == 54321 && plain + record.member + global + array[n - 1] == 0);
}

int main(void) {
    int result = 0, chain = 1, fresh = 7, last = 0;
#pragma omp parallel num_threads(3)
#pragma omp single
    {
        result = fibonacci(12);
        copies(3);
        for (int i = 0; i < 8; i++) {
#pragma omp task depend(inout : chain)
            chain = 2 * chain + i % 2;
        }
#pragma omp taskloop num_tasks(4) if (0) firstprivate(fresh) lastprivate(last)
        for (int i = 0; i < 4; i++) {
            CHECK(fresh++ == 7);
            last = i;
        }
    }
    CHECK(result == 144 && chain == 341 && fresh == 7 && last == 3);
}
