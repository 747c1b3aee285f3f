// Parallel regions: what is shared, what is private, and what a region keeps of the function around it.
// flags: -fopenmp -Wall -Wextra -Wshadow -Werror
#include <omp.h>
#include <string.h>

#include "../support/check.h"

#if _OPENMP != 201511
#error "OpenMP 4.5"
#endif

#define THREADS 3
#define PRAGMA(text) _Pragma(#text)
#define TEAM(...) PRAGMA(omp parallel num_threads(THREADS) __VA_ARGS__)
#define MINUS_ONE -1

struct pair { char tag; long double value; };
int global = 7;
extern int own;
#pragma omp threadprivate(own)
int own = 1;

static void sharing(int n, struct pair argument) {
    int written = 0, seen[THREADS] = {0}, scratch = 5, first = 6, matrix[n][n + 1];
    _Alignas(64) char aligned[3] = "ab";
    long double wide = 2.5L;
    memset(matrix, 0, sizeof matrix);
    TEAM(private(scratch) firstprivate(first, aligned, argument, global) shared(seen)) {
        scratch = omp_get_thread_num();
        CHECK(first == 6 && global == 7 && argument.value == 1.5L && wide == 2.5L);
        CHECK((unsigned long)aligned % 64 == 0 && !strcmp(aligned, "ab"));
        first = global = aligned[0] = argument.tag = 0;
        seen[scratch] = matrix[scratch][n] = sizeof matrix;
#pragma omp master
        written = omp_get_num_threads();
        CHECK(!strcmp(__func__, "sharing"));
    }
    CHECK(written == THREADS && scratch == 5 && first == 6 && global == 7 && argument.tag == 'x');
    for (int i = 0; i < THREADS; i++) CHECK(seen[i] == 48 && matrix[i][n] == 48);
    TEAM(firstprivate(matrix)) {
        CHECK(matrix[2][n] == 48);
        matrix[2][n] = 0;
    }
    CHECK(matrix[2][n] == 48);
}

static void clauses(int no) {
    int threads = 0;
#pragma omp parallel if (no) num_threads(4) proc_bind(spread) default(none) reduction(+ : threads)
    threads++;
    CHECK(threads == 1);
#pragma omp parallel if (parallel : !no), num_threads(1-MINUS_ONE) reduction(+ : threads)
    threads++;
    CHECK(threads == 3);
}

static void thread_private(void) {
    static int counts[2];
#pragma omp threadprivate(counts)
    own = counts[1] = 9;
    TEAM(copyin(own, counts)) {
        CHECK(own == 9 && counts[1] == 9);
        own = omp_get_thread_num();
    }
    TEAM() CHECK(own == omp_get_thread_num());
}

// The inner team reads what the outer one writes, though it assigns to nothing itself.
static void nested(void) {
    int flag = 0, hits = 0;
    omp_set_max_active_levels(2);
#pragma omp parallel num_threads(2)
    {
        int mine = omp_get_thread_num();
#pragma omp single
        flag = 10;
#pragma omp parallel num_threads(2) reduction(+ : hits)
        hits += flag + mine;
    }
    CHECK(hits == 42);
}

static void count(int *counter) {
#pragma omp atomic
    global += *counter;
}

static void labels_and_cleanups(void) {
    static void *outside[] = {&&first, &&second};
    global = 0;
    goto *outside[1];
first:
    global = 100;
second:
    TEAM() {
        static void *inside[] = {&&skipped, &&done};
        int __attribute__((cleanup(count))) one = 1;
        goto *inside[one];
    skipped:
        one = 50;
    done:;
    }
    CHECK(global == THREADS);
}

int main(void) {
    sharing(THREADS, (struct pair){'x', 1.5L});
    clauses(0);
    thread_private();
    nested();
    labels_and_cleanups();
}
