/* AArch64's vector intrinsics. This file has their types; the compiler declares each function
   when a program first names it. */
#ifndef __KEEL_ARM_NEON_H
#define __KEEL_ARM_NEON_H

#include <stdint.h>

#pragma keel intrinsics

typedef float float32_t;
typedef double float64_t;
typedef uint8_t poly8_t;
typedef uint16_t poly16_t;
typedef uint64_t poly64_t;
__extension__ typedef unsigned __int128 poly128_t;

#define __KEEL_GROUP(name, count) \
    typedef struct name##x##count##_t { name##_t val[count]; } name##x##count##_t;
#define __KEEL_VECTOR(lane, name, bytes) \
    typedef lane name##_t __attribute__((__vector_size__(bytes))); \
    __KEEL_GROUP(name, 2) __KEEL_GROUP(name, 3) __KEEL_GROUP(name, 4)
#define __KEEL_LANES(lane, few, many) \
    __KEEL_VECTOR(lane##_t, lane##x##few, 8) __KEEL_VECTOR(lane##_t, lane##x##many, 16)

__KEEL_LANES(int8, 8, 16)
__KEEL_LANES(int16, 4, 8)
__KEEL_LANES(int32, 2, 4)
__KEEL_LANES(int64, 1, 2)
__KEEL_LANES(uint8, 8, 16)
__KEEL_LANES(uint16, 4, 8)
__KEEL_LANES(uint32, 2, 4)
__KEEL_LANES(uint64, 1, 2)
__KEEL_LANES(poly8, 8, 16)
__KEEL_LANES(poly16, 4, 8)
__KEEL_LANES(poly64, 1, 2)
__KEEL_LANES(float32, 2, 4)
__KEEL_LANES(float64, 1, 2)

#undef __KEEL_GROUP
#undef __KEEL_VECTOR
#undef __KEEL_LANES

typedef uint8_t __any64 __attribute__((__vector_size__(8), __may_alias__, __aligned__(1)));
typedef uint8_t __any128 __attribute__((__vector_size__(16), __may_alias__, __aligned__(1)));

#endif
