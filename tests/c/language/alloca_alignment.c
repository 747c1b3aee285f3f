// What alloca gives suits any type that the instruction sets have.
// look: -O2 -mavx --emit=ir
// has: alloca ...32
#include "../support/check.h"

int main(void) {
    for (int size = 1; size < 99; size += 16)
        CHECK(OPAQUE((unsigned long)__builtin_alloca(size)) % __BIGGEST_ALIGNMENT__ == 0);
}
