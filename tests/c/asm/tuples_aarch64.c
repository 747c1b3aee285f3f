// Pairs and tuples of registers, the smaller sets of vector registers, and symbols.
// targets: aarch64
// flags: -march=armv8.1-a
#include <arm_neon.h>
#include "../support/check.h"

__attribute__((used)) static int numbers[12] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

// `casp` takes only pairs that start at an even register.
static int swap_if_equal(__int128 *place, __int128 old, __int128 new) {
    __int128 seen = old;
    asm("casp %0, %H0, %2, %H2, %1" : "+r"(seen), "+Q"(*place) : "r"(new));
    return seen == old;
}

int main(void) {
    __int128 cell = OPAQUE((__int128)1 << 70);
    CHECK(!swap_if_equal(&cell, 1, 2) && swap_if_equal(&cell, (__int128)1 << 70, -3) && cell == -3);

    int32x4x3_t columns;
    int16x4x2_t halves;
    asm("ld3 {%S0.4s - %U0.4s}, %2; ldp %d1, %R1, %2" : "=w"(columns), "=w"(halves) : "Q"(numbers));
    CHECK(columns.val[0][1] == 3 && columns.val[2][3] == 11 && halves.val[1][2] == 3);

    // A halfword element must be in one of the first sixteen registers.
    int16x8_t lanes = vdupq_n_s16(OPAQUE(3));
    asm("mul %0.8h, %0.8h, %1.h[7]" : "+w"(lanes) : "x"(vdupq_n_s16(OPAQUE(5))) : "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7");
    CHECK(lanes[0] == 15);

    register double last asm("v31") = OPAQUE(1.5);
    asm("fadd d31, d31, d31" : "+w"(last));
    int *address;
    asm("adrp %0, %A1; add %0, %0, :lo12:%L1" : "=r"(address) : "S"(&numbers[7]));
    CHECK(last == 3 && *address == 7);
}
