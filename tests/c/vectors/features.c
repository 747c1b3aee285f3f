// A function's own instruction sets: chosen at run time, used by ordinary code, and never inlined
// into a caller that lacks them.
// targets: x86_64
// look: -O2 -S
// has: vpaddd...%ymm
// has: vzeroupper
// has: lzcnt
// has: andn
// has: vfmadd
// has: call...doubled
#include <immintrin.h>

#include "../support/check.h"

#ifdef __AVX2__
#error
#endif
#pragma GCC push_options
#pragma GCC target("avx2")
#ifndef __AVX2__
#error
#endif
static int doubled(const int *p) {
    __m256i all = _mm256_loadu_si256((const __m256i *)p);
    __asm__("vpaddd %0, %0, %0" : "+x"(all));
    return _mm256_extract_epi32(all, 7);
}
#pragma GCC pop_options

__attribute__((target("lzcnt,bmi,fma"), noinline)) double ordinary(unsigned a, unsigned b, double x) {
    return __builtin_clz(~a & b) * x + x;
}

int main(void) {
    int numbers[8] = {[7] = OPAQUE(21)};
    __builtin_cpu_init();
    CHECK(__builtin_cpu_supports("sse2") && !(__builtin_cpu_is("intel") && __builtin_cpu_is("amd")));
    CHECK(!(__builtin_cpu_is("silvermont") && __builtin_cpu_is("amdfam15h")));
    if (__builtin_cpu_supports("avx2")) CHECK(doubled(numbers) == 42);
    if (__builtin_cpu_supports("x86-64-v3")) CHECK(ordinary(2, 3, 0.5) == 16);
}
