// An intrinsic needs its instruction set, and its immediates must be in range.
#include <immintrin.h>

__m128i shuffled(__m128i a) {
    return _mm_shuffle_epi8(a, a); // error: '_mm_shuffle_epi8' needs the target feature 'ssse3'
}

__attribute__((target("ssse3"))) __m128i allowed(__m128i a) { return _mm_shuffle_epi8(a, a); }

__attribute__((target("avx512f")))
__m512i wide(__m512i a) { return a; } // error: passing a 64-byte vector by value is not supported

__m512i elsewhere(void);
__attribute__((target("avx512f"))) void calls(__m512i *p) {
    *p = elsewhere(); // error: passing a 64-byte vector by value is not supported
}
