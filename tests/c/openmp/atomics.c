// Each form of `omp atomic`, on objects that the processor can update and on those that need the lock.
// flags: -fopenmp
#include "../support/check.h"

#define ROUNDS 2000

struct __attribute__((packed)) { char tag; int odd; } packed;
struct { unsigned low : 3, count : 17; signed char beside; int negative : 5; } bits = {.low = 5};
long double wide;
__int128 huge;
_Complex float both;
float single;
short narrow, *cursor, cells[3 * ROUNDS];
int calls;

static int *counted(int *object) {
    calls++;
    return object;
}

static void forms(void) {
    int x = 6, v;
    _Bool flag = 0;
#pragma omp atomic capture
    v = x++;
    CHECK(v == 6 && x == 7);
#pragma omp atomic capture
    v = x = 20 - x;
    CHECK(v == 13 && x == 13);
#pragma omp atomic capture seq_cst
    { v = x; x = x * 1.5; }
    CHECK(v == 13 && x == 19);
#pragma omp atomic capture
    { x >>= 1; v = x; }
    CHECK(v == 9 && x == 9);
#pragma omp atomic capture
    { v = x; x = v > 100 ? 1 : 2; }
    CHECK(v == 9 && x == 2);
#pragma omp atomic update
    *counted(&x) = *counted(&x) + 3 * 2;
    CHECK(x == 8 && calls == 2);
#pragma omp atomic
    flag += 2;
#pragma omp atomic capture
    v = --bits.negative;
    CHECK(flag == 1 && v == -1);
#pragma omp atomic write
    bits.negative = -7;
#pragma omp atomic read
    v = bits.negative;
    CHECK(v == -7);
}

int main(void) {
    forms();
    cursor = cells;
#pragma omp parallel num_threads(3)
    for (int i = 0; i < ROUNDS; i++) {
        short *own;
#pragma omp atomic
        packed.odd++;
#pragma omp atomic
        bits.count += 2;
#pragma omp atomic
        wide -= 0.5;
#pragma omp atomic
        ++huge;
#pragma omp atomic
        both += 1.0i;
#pragma omp atomic
        single = 1 + single;
#pragma omp atomic
        narrow--;
#pragma omp atomic capture
        own = cursor++;
        ++*own;
#pragma omp critical(tally)
        calls++;
#pragma omp flush(calls)
    }
    int all = 3 * ROUNDS;
    CHECK(packed.odd == all && bits.count == 2 * all && bits.low == 5 && wide == -all / 2 && huge == all);
    CHECK(__imag__ both == all && single == all && narrow == -all && cursor == cells + all && calls == all + 2);
    for (int i = 0; i < all; i++) CHECK(cells[i] == 1);
}
