// As in gcc, a bit-field's value has a type of just its bits.
#include "../support/check.h"

#define KIND(value) \
    _Generic(value, unsigned char: 1, int: 2, unsigned: 3, long: 4, unsigned long: 5, _Bool: 6, default: 0)

static struct {
    unsigned three : 3, byte : 8;
    unsigned long half : 32, most : 40;
    __int128 word : 64;
    _Bool flag : 1;
    int small : 4 __attribute__((mode(QI)));
} bits = {.three = 1};

int main(void) {
    CHECK(KIND(bits.three) == 0 && KIND(bits.byte) == 1 && KIND(bits.half) == 3 && KIND(bits.flag) == 6);
    CHECK(KIND(+bits.three) == 2 && KIND(+bits.most) == 0 && KIND(+bits.word) == 4);
    CHECK(sizeof(bits.three = 1) == 1 && sizeof(bits.most++) == 8 && sizeof +bits.word == 8);
    CHECK(({ bits.three; }) - 2 < 0);
    __typeof__((void)0, bits.three) copy = OPAQUE(15);
    CHECK(sizeof copy == 1 && copy == 7 && ++copy == 0);
}
