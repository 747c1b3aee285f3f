// _Float16: its types, its excess precision, and its forms as a complex number and in vectors.
// targets: x86_64 aarch64
#define __STDC_WANT_IEC_60559_TYPES_EXT__
#include "../support/check.h"
#include <float.h>
#include <stdarg.h>

typedef _Float16 half;
typedef half lanes __attribute__((vector_size(16)));
typedef float singles __attribute__((vector_size(32)));

static const half tenth = 0.1f16;
static double widened = tenth, unrounded = 0.1f16;

static half sum(int count, ...) {
    va_list list;
    va_start(list, count);
    half total = 0;
    while (count--) total += va_arg(list, half);
    return total;
}

static void types(void) {
    half h = 1;
    HAS_TYPE(h + h, half);
    HAS_TYPE(h * 1l, half);
    HAS_TYPE(-h, half);
    HAS_TYPE(h + 1.f, float);
    HAS_TYPE((float __attribute__((mode(HF))))1, half);
    CHECK(sizeof(h * h) == 2 && _Alignof(half) == 2 && FLT16_MAX == 65504 && FLT16_TRUE_MIN == 0x1p-24);
#ifdef __aarch64__
    __fp16 stored = OPAQUE(2049.5);
    HAS_TYPE(stored + stored, float);
    CHECK(stored == 2050 && sizeof stored == 2);
#endif
}

static void precision(void) {
    half big = OPAQUE(2048), one = OPAQUE(1), most = OPAQUE(FLT16_MAX), least = OPAQUE(FLT16_TRUE_MIN);
    CHECK(big + one - big == 1 && (half)(big + one) - big == 0);
    CHECK(most * most / most == most && __builtin_isinf((half)(most * 2)) && least * least);
    CHECK((one ? big + one : one) == 2049 && (one, -(big + one)) == -2049);
    half total = -big;
    total += big + one;
    CHECK(total == 1 && widened == 0x1.998p-4 && unrounded == 0.1f);
    // Through a float, these would be rounded twice.
    CHECK((half)OPAQUE(1 + 0x1p-11 + 0x1p-40) > 1 && (half)OPAQUE(1 + 0x1p-11L + 0x1p-60L) > 1);
    CHECK((half)OPAQUE((__int128)1 << 100) > most && (__int128)-big == -2048);
}

static void built_ins(void) {
    half zero = OPAQUE(-0.0), nan = OPAQUE(__builtin_nanf16(""));
    CHECK(!zero && nan && nan != nan && __builtin_signbit(zero) && !__builtin_isless(nan, zero));
    CHECK(__builtin_copysignf16(2, zero) == -2 && __builtin_fabsf16(OPAQUE(-3)) == 3);
    CHECK(__builtin_fpclassify(0, 1, 2, 3, 4, (half)OPAQUE(0x1p-15)) == 3);
}

int main(void) {
    types();
    precision();
    built_ins();
    CHECK(sum(10, 1.f16, 2.f16, 3.f16, 4.f16, 5.f16, 6.f16, 7.f16, 8.f16, 9.f16, .5f16) == 45.5);

    _Complex _Float16 z = OPAQUE(300) + 400.if16;
    HAS_TYPE(z * z, _Complex _Float16);
    CHECK(sizeof z == 4 && z * ~z == 250000 && (z /= 100) == 3 + 4i);

    lanes a = {1, 2, 3, 4, 5, 6, 7, OPAQUE(2048)}, b = -(a + 1);
    CHECK(b[0] == -2 && b[7] == -2048 && (b < a)[3] == -1 && __builtin_convertvector(b, singles)[1] == -3);

    CHECK((OPAQUE(1) ? OPAQUE(2049L) : a[0]) == 2049.0);

    _Atomic half counter = 1;
    counter *= 2.5;
    CHECK(counter++ == 2.5 && counter == 3.5);
}
