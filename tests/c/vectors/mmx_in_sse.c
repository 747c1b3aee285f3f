// As in gcc, the intrinsics of MMX need only SSE2, whose registers they use.
// targets: x86_64
// flags: -mno-mmx
#include <emmintrin.h>

#include "../support/check.h"

int main(void) {
    __m64 sum = _mm_add_pi16(_mm_set_pi16(1, 2, 3, OPAQUE(4)), _mm_set1_pi16(0x10));
    CHECK(_mm_cvtm64_si64(sum) == 0x0011001200130014);
    return 0;
}
