// The decimal types: exact tenths, exponents that are kept, limits and built-ins.
// targets: x86_64
#define __STDC_WANT_DEC_FP__
#include "../support/check.h"
#include <float.h>
#include <stdarg.h>

#define BITS(x) ((union { _Decimal64 number; unsigned long bits; }){x}.bits)

static const _Decimal64 price = 19.90dd;
static _Decimal64 total = price * 3, third = 1.dd / 3;
static long truncated = -9.99df, from_wide = (_Decimal128)((__int128)1 << 100) / 1e20dl;

static _Decimal128 sum(int count, ...) {
    va_list list;
    va_start(list, count);
    _Decimal128 result = 0;
    while (count--) result += va_arg(list, _Decimal32) + va_arg(list, _Decimal128);
    return result;
}

_Decimal32 rootd32(_Decimal32);
_Decimal64 rootd64(_Decimal64);
HAS_TYPE(__builtin_tgmath(rootd32, rootd64, 1), _Decimal64);

int main(void) {
    _Decimal64 tenth = OPAQUE(0.1dd), zero = OPAQUE(-0e5dd), nan = OPAQUE(__builtin_nand64(""));
    HAS_TYPE(tenth + 1.df, _Decimal64);
    HAS_TYPE(1ul * 1.df, _Decimal32);
    HAS_TYPE((float __attribute__((mode(TD))))1, _Decimal128);
    CHECK(tenth + tenth + tenth == 0.3dd && third == 0.3333333333333333dd);
    CHECK(BITS(total) == 0x3180000000001752 && BITS(1.0dd) != BITS(1.00dd) && 1.0dd == 1.00dd);
    CHECK(BITS(DEC64_MAX) == 0x77fb86f26fc0ffff && BITS(DEC64_SUBNORMAL_MIN) == 1);
    CHECK(truncated == -9 && from_wide == 12676506002);
    CHECK(!zero && !0e5dd && nan && !(nan <= zero) && nan != nan && __builtin_isunordered(nan, zero));
    CHECK(__builtin_signbit(zero) && __builtin_fabsd64(-tenth) == tenth && __builtin_isnand64(nan));
    CHECK(OPAQUE(DEC32_MAX) * 10 == __builtin_infd32() && !__builtin_isnormal(OPAQUE(DEC128_MIN) / 2));
    CHECK((long double)tenth == 0.1L && (_Decimal32)OPAQUE(0.1L) == tenth && ++tenth == 1.1dd);
    CHECK(sum(5, 1.df, .1dl, 2.df, .2dl, 3.df, .3dl, 4.df, .4dl, 5.df, .5dl) == 16.5dl);
}
