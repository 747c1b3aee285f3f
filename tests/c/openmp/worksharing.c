// Loops, sections and single blocks. The generated tests cross the forms of loops with their clauses.
// flags: -fopenmp -Wall -Wextra -Werror
// look: -O2 -fopt-info-vec
// has: worksharing.c:...vectorized
#include <omp.h>

#include "../support/check.h"

void scale(int n, float factor, float *to, const float *from) {
#pragma omp parallel for
    for (int i = 0; i < n; i++) to[i] = factor * from[i];
}

// Programs count on which thread gets which iterations of a static schedule, which `order` asks for too.
static void owners(void) {
    char whole[11] = "", chunks[11] = "";
#pragma omp parallel num_threads(3)
    {
        char me = '0' + omp_get_thread_num();
#pragma omp for nowait order(concurrent) schedule(dynamic)
        for (int i = 0; i < 10; i++) whole[i] = me;
#pragma omp for schedule(static, 2)
        for (char *p = chunks; p != chunks + 10; p++) *p = me;
    }
    CHECK(!__builtin_strcmp(whole, "0000111222") && !__builtin_strcmp(chunks, "0011220011"));
}

static int total;

static void orphan(int n) {
    int i;
#pragma omp for schedule(dynamic) reduction(+ : total)
    for (i = n; i > 0; --i) {
        if (i == 2) continue;
        total += i;
    }
}

static void doacross(void) {
    int paths[6][7], i, j;
#pragma omp parallel for ordered(2) num_threads(3) schedule(static, 1) lastprivate(j)
    for (i = 0; i < 6; i++) {
        for (j = 12; j >= 0; j -= 2) {
#pragma omp ordered depend(sink : i - 1, j) depend(sink : i, j + 2)
            paths[i][j / 2] = i == 0 || j == 12 ? 1 : paths[i - 1][j / 2] + paths[i][j / 2 + 1];
#pragma omp ordered depend(source)
        }
    }
    CHECK(paths[5][0] == 462 && j == -2);
}

static void sections(void) {
    int last = 1, sum = 0;
#pragma omp parallel sections num_threads(2) firstprivate(last) lastprivate(last) reduction(+ : sum)
    {
        sum += 1;
#pragma omp section
        sum += 10;
#pragma omp section
        {
            sum += 100;
            last += 4;
        }
    }
    CHECK(last == 5 && sum == 111);
}

static void broadcast(int n) {
    int runs = 0;
#pragma omp parallel num_threads(3)
    {
        int number = -1, array[n];
#pragma omp single copyprivate(number, array)
        number = array[n - 1] = ++runs;
        CHECK(number == 1 && array[n - 1] == 1);
    }
}

int main(void) {
    float to[9], from[9] = {[8] = 2};
    scale(9, 3, to, from);
    CHECK(to[8] == 6);
    owners();
    orphan(4);
#pragma omp parallel num_threads(2)
    orphan(4);
    CHECK(total == 16);
    doacross();
    sections();
    broadcast(4);
}
