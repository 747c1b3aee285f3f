/* Scalar models of instructions that the processor may lack: SIMDe's, and some in its naming. */
#define SIMDE_NO_NATIVE
#include <simde/x86/avx512.h>
#include <simde/x86/clmul.h>

#define TYPES(bits) \
    typedef simde__m##bits __m##bits; \
    typedef simde__m##bits##d __m##bits##d; \
    typedef simde__m##bits##i __m##bits##i;
TYPES(128)
TYPES(256)
TYPES(512)
typedef unsigned char __mmask8;
typedef unsigned short __mmask16;
typedef unsigned __mmask32;
typedef unsigned long long __mmask64;

#define simde_mm_dpbusd_avx_epi32 simde_mm_dpbusd_epi32
#define simde_mm_dpbusds_avx_epi32 simde_mm_dpbusds_epi32
#define simde_mm_dpwssd_avx_epi32 simde_mm_dpwssd_epi32
#define simde_mm256_dpbusd_avx_epi32 simde_mm256_dpbusd_epi32
#define simde_mm256_dpbusds_avx_epi32 simde_mm256_dpbusds_epi32
#define simde_mm256_dpwssd_avx_epi32 simde_mm256_dpwssd_epi32

/* The wide rounds of AES are the narrow one on each block. */
#define ROUNDS(round, bits) \
    static __m##bits##i simde_mm##bits##_##round##_epi128(__m##bits##i data, __m##bits##i key) { \
        for (int block = 0; block < bits / 128; block++) { \
            __m128i *own = (__m128i *)&data + block; \
            __asm__(#round " %1, %0" : "+x"(*own) : "x"(((__m128i *)&key)[block])); \
        } \
        return data; \
    }
#define BOTH_WIDTHS(round) ROUNDS(round, 256) ROUNDS(round, 512)
BOTH_WIDTHS(aesenc)
BOTH_WIDTHS(aesenclast)
BOTH_WIDTHS(aesdec)
BOTH_WIDTHS(aesdeclast)

/* SIMDe's sum of the two products overflows before it saturates. */
#define SATURATED(type, sum, a, b) ({ \
    union { type all; int sums[16]; short words[32]; } r = {sum}, x = {a}, y = {b}; \
    for (int i = 0; i < sizeof(type) / 4; i++) { \
        long total = (long)r.sums[i] + x.words[2 * i] * y.words[2 * i] + x.words[2 * i + 1] * y.words[2 * i + 1]; \
        r.sums[i] = total > INT32_MAX ? INT32_MAX : total < INT32_MIN ? INT32_MIN : total; \
    } \
    r.all; })
#define simde_mm_dpwssds_epi32(...) SATURATED(__m128i, __VA_ARGS__)
#define simde_mm256_dpwssds_epi32(...) SATURATED(__m256i, __VA_ARGS__)
#define simde_mm512_dpwssds_epi32(...) SATURATED(__m512i, __VA_ARGS__)
#define simde_mm_dpwssds_avx_epi32 simde_mm_dpwssds_epi32
#define simde_mm256_dpwssds_avx_epi32 simde_mm256_dpwssds_epi32
