// Operands in MMX registers, and `_mm_empty`, after which the x87 works again.
// targets: x86_64
#include <mmintrin.h>

#include "../support/check.h"

typedef short Shorts __attribute__((vector_size(8)));

static __m64 high_products(__m64 a, __m64 b) {
    __asm__("pmulhuw %1, %0" : "+y"(a) : "y"(b));
    return a;
}

int main(void) {
    Shorts a = OPAQUE(((Shorts){1, 2, 3, 4})), b = OPAQUE(((Shorts){10, 20, 30, 40})), sum, reversed;
    __asm__("movq %2, %0; paddw %3, %0; pshufw $27, %0, %1" : "=&y"(sum), "=y"(reversed) : "y"(a), "ym"(b) : "mm0", "mm2");
    CHECK(sum[0] == 11 && sum[3] == 44 && reversed[0] == 44 && reversed[3] == 11);

    Shorts high = (Shorts)high_products((__m64)(Shorts){0x4000, -1}, (__m64)(Shorts){8, 2});
    CHECK(high[0] == 2 && high[1] == 1 && high[2] == 0);

    long word = OPAQUE(0x0100000002);
    int mask;
    __asm__("psllq $4, %0" : "+y"(word));
    __asm__("pmovmskb %1, %0" : "=r"(mask) : "y"(-word));
    CHECK(word == 0x1000000020 && mask == 0xff);

    register Shorts named __asm__("mm5") = a;
    __asm__("paddw %%mm5, %%mm5" : "+y"(named));
    CHECK(named[2] == 6);

    __asm__("" : "+y"(a), "+x"(b) : "y"(sum), "y"(reversed), "y"(high), "y"(word), "y"(1L), "y"(2L), "y"(3L));
    CHECK(a[1] == 2 && b[1] == 20);

    _mm_empty();
    CHECK(OPAQUE(1.5L) * OPAQUE(2.0L) == 3);
}
