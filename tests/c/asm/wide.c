// An operand that fits no register goes to memory if its constraint allows, and a float can go in a general register.
#include "../support/check.h"

int main(void) {
    __int128 wide = OPAQUE((__int128)5 << 64);
    long double real = OPAQUE(1.5L);
    float single = OPAQUE(2.5f);
    asm("" : "+g"(wide), "+rm"(real), "+r"(single) : "g"(wide + 1), "X"(real * 2), "g"(real + 2i));
    CHECK(wide >> 64 == 5 && real == 1.5L && single == 2.5f);
    return 0;
}
