#include <immintrin.h>

__attribute__((target("teleport"))) void unknown(void); // error: has no feature 'teleport'

int lane(__m128i a) {
    return _mm_extract_epi16(a, 8); // error: argument 2 of '_mm_extract_epi16' must be from 0 to 7
}
