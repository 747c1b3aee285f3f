/* x86-64's intrinsics, under every name that gcc has a header for. This file has their types and
   constants; the compiler declares each function when a program first names it. */
#ifndef __KEEL_IMMINTRIN_H
#define __KEEL_IMMINTRIN_H

#if __STDC_HOSTED__
#include <mm_malloc.h>
#endif

#pragma keel intrinsics

#define __KEEL_VECTOR(lane, name, bits) typedef lane name __attribute__((__vector_size__(bits / 8)));
#define __KEEL_PUBLIC(lane, name, bits) \
    typedef lane name __attribute__((__vector_size__(bits / 8), __may_alias__)); \
    typedef lane name##_u __attribute__((__vector_size__(bits / 8), __may_alias__, __aligned__(1)));
#define __KEEL_LANES(bits) \
    __KEEL_VECTOR(signed char, __vec##bits##_s8, bits) \
    __KEEL_VECTOR(unsigned char, __vec##bits##_u8, bits) \
    __KEEL_VECTOR(short, __vec##bits##_s16, bits) \
    __KEEL_VECTOR(unsigned short, __vec##bits##_u16, bits) \
    __KEEL_VECTOR(int, __vec##bits##_s32, bits) \
    __KEEL_VECTOR(unsigned, __vec##bits##_u32, bits) \
    __KEEL_VECTOR(long long, __vec##bits##_s64, bits) \
    __KEEL_VECTOR(unsigned long long, __vec##bits##_u64, bits)
#define __KEEL_WIDTH(bits, bytes, words, longs, quads) \
    __KEEL_LANES(bits) \
    __KEEL_PUBLIC(float, __m##bits, bits) \
    __KEEL_PUBLIC(double, __m##bits##d, bits) \
    __KEEL_PUBLIC(long long, __m##bits##i, bits) \
    __KEEL_VECTOR(char, __v##bytes##qi, bits) \
    __KEEL_VECTOR(float, __v##longs##sf, bits) \
    __KEEL_VECTOR(double, __v##quads##df, bits) \
    typedef __vec##bits##_s8 __v##bytes##qs; \
    typedef __vec##bits##_u8 __v##bytes##qu; \
    typedef __vec##bits##_s16 __v##words##hi; \
    typedef __vec##bits##_u16 __v##words##hu; \
    typedef __vec##bits##_s32 __v##longs##si; \
    typedef __vec##bits##_u32 __v##longs##su; \
    typedef __vec##bits##_s64 __v##quads##di; \
    typedef __vec##bits##_u64 __v##quads##du;

__KEEL_LANES(64)
__KEEL_PUBLIC(int, __m64, 64)
__KEEL_VECTOR(char, __v8qi, 64)
__KEEL_VECTOR(short, __v4hi, 64)
__KEEL_VECTOR(int, __v2si, 64)
__KEEL_VECTOR(float, __v2sf, 64)
__KEEL_WIDTH(128, 16, 8, 4, 2)
__KEEL_WIDTH(256, 32, 16, 8, 4)
__KEEL_WIDTH(512, 64, 32, 16, 8)

typedef short __any_s16 __attribute__((__may_alias__, __aligned__(1)));
typedef int __any_s32 __attribute__((__may_alias__, __aligned__(1)));
typedef long long __any_s64 __attribute__((__may_alias__, __aligned__(1)));
typedef signed char __any_s8;
typedef float __any_f32 __attribute__((__may_alias__, __aligned__(1)));
typedef double __any_f64 __attribute__((__may_alias__, __aligned__(1)));

typedef unsigned char __mmask8;
typedef unsigned short __mmask16;
typedef unsigned __mmask32;
typedef unsigned long long __mmask64;

#define _MM_SHUFFLE(d, c, b, a) ((d) << 6 | (c) << 4 | (b) << 2 | (a))
#define _MM_SHUFFLE2(b, a) ((b) << 1 | (a))
#define _MM_MK_INSERTPS_NDX(from, to, zeros) ((from) << 6 | (to) << 4 | (zeros))
#define _MM_EXTRACT_FLOAT(to, vector, lane) ((to) = ((__v4sf)(vector))[lane])
#define _MM_PICK_OUT_PS(vector, lane) _mm_insert_ps(_mm_setzero_ps(), vector, (lane) << 6 | 14)
#define _MM_TRANSPOSE4_PS(a, b, c, d) \
    do { \
        __m128 __low_ab = _mm_unpacklo_ps(a, b), __high_ab = _mm_unpackhi_ps(a, b); \
        __m128 __low_cd = _mm_unpacklo_ps(c, d), __high_cd = _mm_unpackhi_ps(c, d); \
        (a) = _mm_movelh_ps(__low_ab, __low_cd), (b) = _mm_movehl_ps(__low_cd, __low_ab); \
        (c) = _mm_movelh_ps(__high_ab, __high_cd), (d) = _mm_movehl_ps(__high_cd, __high_ab); \
    } while (0)

enum _mm_hint { _MM_HINT_NTA, _MM_HINT_T2, _MM_HINT_T1, _MM_HINT_T0, _MM_HINT_ET1 = 6, _MM_HINT_ET0 };
#define _mm_prefetch(address, hint) __builtin_prefetch((address), (hint) >> 2 & 1, (hint) & 3)

#define __KEEL_ORDERS_1(name) name##A, name##B, name##C, name##D
#define __KEEL_ORDERS_2(name) \
    __KEEL_ORDERS_1(name##A), __KEEL_ORDERS_1(name##B), __KEEL_ORDERS_1(name##C), __KEEL_ORDERS_1(name##D)
#define __KEEL_ORDERS_3(name) \
    __KEEL_ORDERS_2(name##A), __KEEL_ORDERS_2(name##B), __KEEL_ORDERS_2(name##C), __KEEL_ORDERS_2(name##D)
typedef enum {
    __KEEL_ORDERS_3(_MM_PERM_A), __KEEL_ORDERS_3(_MM_PERM_B), __KEEL_ORDERS_3(_MM_PERM_C), __KEEL_ORDERS_3(_MM_PERM_D)
} _MM_PERM_ENUM;

/* The fields of the control and status register. */
#define _MM_EXCEPT_INVALID 0x0001
#define _MM_EXCEPT_DENORM 0x0002
#define _MM_EXCEPT_DIV_ZERO 0x0004
#define _MM_EXCEPT_OVERFLOW 0x0008
#define _MM_EXCEPT_UNDERFLOW 0x0010
#define _MM_EXCEPT_INEXACT 0x0020
#define _MM_EXCEPT_MASK 0x003f
#define _MM_DENORMALS_ZERO_OFF 0
#define _MM_DENORMALS_ZERO_ON 0x0040
#define _MM_DENORMALS_ZERO_MASK 0x0040
#define _MM_MASK_INVALID 0x0080
#define _MM_MASK_DENORM 0x0100
#define _MM_MASK_DIV_ZERO 0x0200
#define _MM_MASK_OVERFLOW 0x0400
#define _MM_MASK_UNDERFLOW 0x0800
#define _MM_MASK_INEXACT 0x1000
#define _MM_MASK_MASK 0x1f80
#define _MM_ROUND_NEAREST 0
#define _MM_ROUND_DOWN 0x2000
#define _MM_ROUND_UP 0x4000
#define _MM_ROUND_TOWARD_ZERO 0x6000
#define _MM_ROUND_MASK 0x6000
#define _MM_FLUSH_ZERO_OFF 0
#define _MM_FLUSH_ZERO_ON 0x8000
#define _MM_FLUSH_ZERO_MASK 0x8000
#define _MM_GET_EXCEPTION_STATE() (_mm_getcsr() & _MM_EXCEPT_MASK)
#define _MM_SET_EXCEPTION_STATE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_EXCEPT_MASK) | (bits))
#define _MM_GET_EXCEPTION_MASK() (_mm_getcsr() & _MM_MASK_MASK)
#define _MM_SET_EXCEPTION_MASK(bits) _mm_setcsr((_mm_getcsr() & ~_MM_MASK_MASK) | (bits))
#define _MM_GET_ROUNDING_MODE() (_mm_getcsr() & _MM_ROUND_MASK)
#define _MM_SET_ROUNDING_MODE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_ROUND_MASK) | (bits))
#define _MM_GET_FLUSH_ZERO_MODE() (_mm_getcsr() & _MM_FLUSH_ZERO_MASK)
#define _MM_SET_FLUSH_ZERO_MODE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_FLUSH_ZERO_MASK) | (bits))
#define _MM_GET_DENORMALS_ZERO_MODE() (_mm_getcsr() & _MM_DENORMALS_ZERO_MASK)
#define _MM_SET_DENORMALS_ZERO_MODE(bits) _mm_setcsr((_mm_getcsr() & ~_MM_DENORMALS_ZERO_MASK) | (bits))

/* For _mm_round_ps and its kin. */
#define _MM_FROUND_TO_NEAREST_INT 0
#define _MM_FROUND_TO_NEG_INF 1
#define _MM_FROUND_TO_POS_INF 2
#define _MM_FROUND_TO_ZERO 3
#define _MM_FROUND_CUR_DIRECTION 4
#define _MM_FROUND_RAISE_EXC 0
#define _MM_FROUND_NO_EXC 8
#define _MM_FROUND_NINT 0
#define _MM_FROUND_FLOOR 1
#define _MM_FROUND_CEIL 2
#define _MM_FROUND_TRUNC 3
#define _MM_FROUND_RINT 4
#define _MM_FROUND_NEARBYINT 12

/* For _mm_cmp_ps and its kin. */
#define _CMP_EQ_OQ 0
#define _CMP_LT_OS 1
#define _CMP_LE_OS 2
#define _CMP_UNORD_Q 3
#define _CMP_NEQ_UQ 4
#define _CMP_NLT_US 5
#define _CMP_NLE_US 6
#define _CMP_ORD_Q 7
#define _CMP_EQ_UQ 8
#define _CMP_NGE_US 9
#define _CMP_NGT_US 10
#define _CMP_FALSE_OQ 11
#define _CMP_NEQ_OQ 12
#define _CMP_GE_OS 13
#define _CMP_GT_OS 14
#define _CMP_TRUE_UQ 15
#define _CMP_EQ_OS 16
#define _CMP_LT_OQ 17
#define _CMP_LE_OQ 18
#define _CMP_UNORD_S 19
#define _CMP_NEQ_US 20
#define _CMP_NLT_UQ 21
#define _CMP_NLE_UQ 22
#define _CMP_ORD_S 23
#define _CMP_EQ_US 24
#define _CMP_NGE_UQ 25
#define _CMP_NGT_UQ 26
#define _CMP_FALSE_OS 27
#define _CMP_NEQ_OS 28
#define _CMP_GE_OQ 29
#define _CMP_GT_OQ 30
#define _CMP_TRUE_US 31

/* For _mm512_cmp_epi32_mask and its kin. */
#define _MM_CMPINT_EQ 0
#define _MM_CMPINT_LT 1
#define _MM_CMPINT_LE 2
#define _MM_CMPINT_UNUSED 3
#define _MM_CMPINT_NE 4
#define _MM_CMPINT_NLT 5
#define _MM_CMPINT_GE 5
#define _MM_CMPINT_NLE 6
#define _MM_CMPINT_GT 6

/* For _mm_cmpistri and its kin. */
#define _SIDD_UBYTE_OPS 0
#define _SIDD_UWORD_OPS 1
#define _SIDD_SBYTE_OPS 2
#define _SIDD_SWORD_OPS 3
#define _SIDD_CMP_EQUAL_ANY 0
#define _SIDD_CMP_RANGES 4
#define _SIDD_CMP_EQUAL_EACH 8
#define _SIDD_CMP_EQUAL_ORDERED 12
#define _SIDD_POSITIVE_POLARITY 0
#define _SIDD_NEGATIVE_POLARITY 0x10
#define _SIDD_MASKED_POSITIVE_POLARITY 0x20
#define _SIDD_MASKED_NEGATIVE_POLARITY 0x30
#define _SIDD_LEAST_SIGNIFICANT 0
#define _SIDD_MOST_SIGNIFICANT 0x40
#define _SIDD_BIT_MASK 0
#define _SIDD_UNIT_MASK 0x40

/* What _xbegin gives. */
#define _XBEGIN_STARTED (~0u)
#define _XABORT_EXPLICIT 1
#define _XABORT_RETRY 2
#define _XABORT_CONFLICT 4
#define _XABORT_CAPACITY 8
#define _XABORT_DEBUG 16
#define _XABORT_NESTED 32
#define _XABORT_CODE(status) ((status) >> 24 & 0xff)

#endif
