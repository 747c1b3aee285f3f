// The built-ins of <stdbit.h>, and the others for any integer type, against loops over the bits.
#include "../support/check.h"

static unsigned run(unsigned __int128 bits, int width, int from_top, int of) {
    int length = 0;
    while (length < width && (int)(bits >> (from_top ? width - 1 - length : length) & 1) == of) length++;
    return length;
}

#define FIRST(from_top, of) ((run(x, width, from_top, !of) + 1) % (width + 1))
#define TRY(T, S, value) { \
    T x = value, top = (T)1 << (8 * sizeof(T) - 1); \
    unsigned width = 8 * sizeof x, ones = 0, taken = width - run(x, width, 1, 0); \
    for (T rest = x; rest; rest >>= 1) ones += rest & 1; \
    CHECK(__builtin_stdc_leading_zeros(x) == run(x, width, 1, 0) && __builtin_stdc_leading_ones(x) == run(x, width, 1, 1)); \
    CHECK(__builtin_stdc_trailing_zeros(x) == run(x, width, 0, 0) && __builtin_stdc_trailing_ones(x) == run(x, width, 0, 1)); \
    CHECK(__builtin_stdc_first_leading_zero(x) == FIRST(1, 0) && __builtin_stdc_first_leading_one(x) == FIRST(1, 1)); \
    CHECK(__builtin_stdc_first_trailing_zero(x) == FIRST(0, 0) && __builtin_stdc_first_trailing_one(x) == FIRST(0, 1)); \
    CHECK(__builtin_stdc_count_ones(x) == ones && __builtin_stdc_count_zeros(x) == width - ones); \
    CHECK(__builtin_stdc_has_single_bit(x) == (ones == 1) && __builtin_stdc_bit_width(x) == taken); \
    CHECK(__builtin_stdc_bit_floor(x) == (x ? (T)1 << (taken - 1) : 0)); \
    CHECK(x > top || __builtin_stdc_bit_ceil(x) == (ones == 1 ? x : (T)1 << taken)); \
    CHECK(__builtin_stdc_rotate_left(x, width + 1) == (T)(x << 1 | (x >= top)) && __builtin_stdc_rotate_right(x, 0) == x); \
    CHECK(__builtin_stdc_rotate_right(x, 1) == (x >> 1 | (x & 1 ? top : 0))); \
    CHECK(__builtin_clzg(x, -1) == (x ? width - taken : -1) && __builtin_ctzg(x, -1) == FIRST(0, 1) - 1); \
    CHECK(__builtin_popcountg(x) == ones && __builtin_parityg(x) == ones % 2 && __builtin_ffsg((S)x) == FIRST(0, 1)); \
    CHECK(__builtin_clrsbg((S)x) == run(x, width, 1, x >= top) - 1); \
}

static const __int128 values[] = {0, 1, 2, 6, 0x80, -1, -2, -256, 0x7fffffff, (__int128)5 << 62};
_Static_assert(__builtin_stdc_bit_ceil(100u) == 128 && __builtin_clzg((unsigned char)1) == 7, "constants");

int main(void) {
    for (unsigned i = 0; i < sizeof values / sizeof *values; i++) {
        TRY(unsigned char, signed char, values[i])
        TRY(unsigned, int, values[i])
        TRY(unsigned long, long, values[i])
        TRY(unsigned __int128, __int128, values[i])
    }
    unsigned short once = 5;
    HAS_TYPE(__builtin_stdc_bit_floor(once), unsigned short);
    CHECK(__builtin_stdc_bit_ceil(once++) == 8 && once == 6);
}
