// Regions and nested functions capture each other's locals.
// flags: -fopenmp
#include <omp.h>

#include "../support/check.h"

int main(void) {
    int total = 0, base = 10;
    void add(int value) {
#pragma omp atomic
        total += value;
    }
    void team(void) {
#pragma omp parallel num_threads(3)
        {
            __label__ done;
            int own = omp_get_thread_num();
            void finish(void) {
                add(own + base);
                goto done;
            }
            OPAQUE(&finish)();
            add(1000);
        done:;
        }
    }
    base = 100;
    team();
    CHECK(total == 303);
}
