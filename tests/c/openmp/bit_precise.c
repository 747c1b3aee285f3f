// A `_BitInt` keeps to its own bits in atomic updates, and in the first values of reductions.
// flags: -fopenmp
// targets: x86_64 aarch64
#include "../support/check.h"

int main(void) {
    unsigned _BitInt(5) small = 30;
    _BitInt(7) low = 0;
    _BitInt(200) high = 0, count = 0;
    unsigned _BitInt(70) least = 1;
#pragma omp parallel num_threads(2) reduction(min : low, least) reduction(max : high)
    {
        CHECK(low == 63 && high < 0 && ~high >> 198 == 1 && least >> 69 == 1);
#pragma omp atomic
        small += 3;
#pragma omp atomic
        count -= 1;
    }
    CHECK(low == 0 && high == 0 && least == 1 && small == 4 && count == -2);
}
