// Promotions, conversions and operators give the same value folded and at run time.
#include "../support/check.h"
#include <limits.h>
#include <stdint.h>

#define BOTH(a, op, b, expected) \
    do { \
        static const __typeof__((a) op (b)) folded = (a) op (b); \
        CHECK(folded == (expected)); \
        CHECK((OPAQUE(a) op OPAQUE(b)) == (expected)); \
    } while (0)

HAS_TYPE(2147483648, long);
HAS_TYPE(0x80000000, unsigned);
HAS_TYPE(0xffffffffffffffffLL, unsigned long long);
HAS_TYPE((char)1 + (short)1, int);
HAS_TYPE(1u + 1L, long);
HAS_TYPE(1uL + 1LL, unsigned long long);
HAS_TYPE((char)1 << 1L, int);
HAS_TYPE(1.0f + 1L, float);
HAS_TYPE(1 ? 1 : 1.0L, long double);
HAS_TYPE('a', int);

int main(void) {
    BOTH(-1, <, 1u, 0);
    BOTH(-1L, <, 1u, 1);
    BOTH(-7, /, 2, -3);
    BOTH(-7, %, 2, -1);
    BOTH(-8, >>, 1, -4);
    BOTH(-8u, >>, 1, 0x7ffffffc);
    BOTH((unsigned char)200, +, (unsigned char)100, 300);
    BOTH(UINT_MAX, +, 1, 0);
    BOTH(UINT64_MAX, +, 0.0, 18446744073709551616.0);
    BOTH(16777217, +, 0.0f, 16777216.0f);
    BOTH(1.0L, +, 0x1p-63L, 0x1.0000000000000002p0L);
    BOTH((__int128)1 << 100, /, (__int128)1 << 36, (__int128)UINT64_MAX + 1);
    BOTH(0.0, ||, -0.0, 0);
    BOTH(0.5, &&, 256, 1);

    CHECK((_Bool)OPAQUE(256) == 1 && (_Bool)OPAQUE(0.1) == 1);
    CHECK((signed char)OPAQUE(200) == -56);
    CHECK((uint64_t)OPAQUE(1e19) == 10000000000000000000u);
    CHECK((int)OPAQUE(-2.9) == -2);

    unsigned char byte = 250;
    CHECK((byte += 10) == 4);
    CHECK((byte -= 0.5) == 3);
    CHECK((byte /= -1) == 253);
    _Bool flag = 0;
    flag++, flag++;
    CHECK(flag == 1 && --flag == 0 && --flag == 1);

    int numbers[4] = {1, 2, 3, 4}, *cursor = numbers;
    *cursor++ += 10;
    CHECK(numbers[0] == 11 && cursor - numbers == 1 && 2[cursor] == 4 && cursor[-1] == 11);
    CHECK((cursor += 2u)[-1L] == 3 && cursor - 3u == numbers);
    int calls = 0;
    CHECK((++calls ?: 9) == 1 && calls == 1);
}
