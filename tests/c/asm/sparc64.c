// The halves, pairs and quads of SPARC's registers, and its modifiers.
// targets: sparc64
#include "../support/check.h"

__attribute__((noinline)) static float difference(float a, float b) {
    register float even asm("f8") = a;
    register float odd asm("f9") = b;
    asm("fsubs %%f8, %%f9, %%f9" : "+f"(odd) : "f"(even));
    return odd;
}

__attribute__((noinline)) static double upper(double a) {
    register double high asm("f44") = a;
    asm("faddd %%f44, %%f44, %%f44" : "+e"(high));
    return high;
}

// The clobbers leave only registers that the allocator never gives out.
__attribute__((noinline)) static long squeezed(long a, long b) {
    asm("sub %0, %1, %0" : "+r"(a) : "r"(b)
        : "g2", "g3", "g4", "g5", "o0", "o1", "o2", "o3", "o4", "o5", "l0", "l1", "l2", "l3", "l4", "l5", "l6", "l7",
          "i0", "i1", "i2", "i3", "i4", "i5");
    return a;
}

int main(void) {
    CHECK(difference(OPAQUE(5), 3) == 2 && upper(OPAQUE(4)) == 8 && squeezed(OPAQUE(9), 2) == 7);

    __int128 pair;
    asm("mov 1, %H0; mov 2, %L0" : "=r"(pair));
    long double quad = OPAQUE(1.25L);
    asm("fnegs %0, %0; fmovd %S0, %S0" : "+f"(quad));
    // No four of the lower registers are left in a row.
    asm("fnegd %0, %0; fnegd %0, %0" : "+e"(quad) : : "f0", "f4", "f8", "f12", "f16", "f20", "f24", "f28");
    CHECK(pair == ((__int128)1 << 64 | 2) && quad == -1.25L);

    int cell = 1, loaded;
    void *self;
    register void *thread asm("g7");
    asm("st %r3, %1; ld [%m1], %0; mov %4, %2" : "=&r"(loaded), "=m"(cell), "=r"(self) : "rJ"(0), "r"(thread));
    CHECK(cell == 0 && loaded == 0 && self == thread && self);
}
