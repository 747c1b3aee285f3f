/* x86-64's CPUID instruction, with the names that programs written for gcc use. */
#ifndef __KEEL_CPUID_H
#define __KEEL_CPUID_H

/* Leaf 1, ecx. */
#define bit_SSE3 (1u << 0)
#define bit_PCLMUL (1u << 1)
#define bit_SSSE3 (1u << 9)
#define bit_FMA (1u << 12)
#define bit_CMPXCHG16B (1u << 13)
#define bit_SSE4_1 (1u << 19)
#define bit_SSE4_2 (1u << 20)
#define bit_MOVBE (1u << 22)
#define bit_POPCNT (1u << 23)
#define bit_AES (1u << 25)
#define bit_XSAVE (1u << 26)
#define bit_OSXSAVE (1u << 27)
#define bit_AVX (1u << 28)
#define bit_F16C (1u << 29)
#define bit_RDRND (1u << 30)

/* Leaf 1, edx. */
#define bit_CMPXCHG8B (1u << 8)
#define bit_CMOV (1u << 15)
#define bit_MMX (1u << 23)
#define bit_FXSAVE (1u << 24)
#define bit_SSE (1u << 25)
#define bit_SSE2 (1u << 26)

/* Leaf 7, ebx. */
#define bit_BMI (1u << 3)
#define bit_AVX2 (1u << 5)
#define bit_BMI2 (1u << 8)
#define bit_AVX512F (1u << 16)
#define bit_AVX512DQ (1u << 17)
#define bit_RDSEED (1u << 18)
#define bit_ADX (1u << 19)
#define bit_AVX512CD (1u << 28)
#define bit_SHA (1u << 29)
#define bit_AVX512BW (1u << 30)
#define bit_AVX512VL (1u << 31)

/* Leaf 7, ecx. */
#define bit_AVX512VBMI (1u << 1)
#define bit_GFNI (1u << 8)
#define bit_VAES (1u << 9)
#define bit_VPCLMULQDQ (1u << 10)
#define bit_AVX512VNNI (1u << 11)

/* Leaf 0x80000001, ecx. */
#define bit_LAHF_LM (1u << 0)
#define bit_ABM (1u << 5)
#define bit_LZCNT (1u << 5)
#define bit_SSE4a (1u << 6)

#define __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx) \
    __asm__ __volatile__("cpuid" : "=a"(eax), "=b"(ebx), "=c"(ecx), "=d"(edx) : "a"(leaf), "c"(subleaf))
#define __cpuid(leaf, eax, ebx, ecx, edx) __cpuid_count(leaf, 0, eax, ebx, ecx, edx)

/* The highest leaf of the basic range, which starts at 0, or of the extended one. */
static __inline unsigned __get_cpuid_max(unsigned __range, unsigned *__vendor) {
    unsigned __r[4];
    __cpuid(__range, __r[0], __r[1], __r[2], __r[3]);
    if (__vendor) *__vendor = __r[1];
    return __r[0];
}

/* Gives 0, and stores nothing, if the processor has no such leaf. */
static __inline int __get_cpuid_count(unsigned __leaf, unsigned __subleaf, unsigned *__eax, unsigned *__ebx,
                                      unsigned *__ecx, unsigned *__edx) {
    if (__leaf > __get_cpuid_max(__leaf & 0x80000000, 0)) return 0;
    __cpuid_count(__leaf, __subleaf, *__eax, *__ebx, *__ecx, *__edx);
    return 1;
}

static __inline int __get_cpuid(unsigned __leaf, unsigned *__eax, unsigned *__ebx, unsigned *__ecx, unsigned *__edx) {
    return __get_cpuid_count(__leaf, 0, __eax, __ebx, __ecx, __edx);
}

static __inline void __cpuidex(int __r[4], int __leaf, int __subleaf) {
    __cpuid_count(__leaf, __subleaf, __r[0], __r[1], __r[2], __r[3]);
}

#endif
