// Every operator on a vector does to each lane what it does to a scalar of the lane's type.
#include "../support/check.h"

#define VECTOR(type, lanes) __attribute__((vector_size(lanes * sizeof(type)))) type
#define EACH(vector) for (unsigned i = 0; i < sizeof vector / sizeof vector[0]; i++)

#define ARITHMETIC(type, operator) {                                       \
    __typeof__(a) both = a operator b, left = 3 operator b, right = a;     \
    right operator##= 3;                                                   \
    EACH(a) CHECK(both[i] == (type)(a[i] operator b[i]));                  \
    EACH(a) CHECK(left[i] == (type)(3 operator b[i]) && right[i] == (type)(a[i] operator 3)); }

#define COMPARISON(operator) {                                             \
    __auto_type mask = a operator b;                                       \
    _Static_assert(sizeof mask == sizeof a, "");                           \
    EACH(a) CHECK(mask[i] == -(a[i] operator b[i])); }

#define ANY_LANES(type, lanes)                                             \
    VECTOR(type, lanes) a, b;                                              \
    EACH(a) a[i] = (type)OPAQUE(9 - 7 * (int)i), b[i] = OPAQUE(1 + i % 5); \
    ARITHMETIC(type, +) ARITHMETIC(type, -) ARITHMETIC(type, *) ARITHMETIC(type, /) \
    COMPARISON(<) COMPARISON(>=) COMPARISON(==)                            \
    __typeof__(a) negated = -a, stepped = a, old = stepped++;              \
    EACH(a) CHECK(negated[i] == (type)-a[i] && old[i] == a[i] && stepped[i] == (type)(a[i] + 1)); \
    VECTOR(double, lanes) converted = __builtin_convertvector(a, VECTOR(double, lanes)); \
    EACH(a) CHECK(converted[i] == (double)a[i]);

#define INTEGER_LANES(type, lanes) {                                       \
    ANY_LANES(type, lanes)                                                 \
    ARITHMETIC(type, %) ARITHMETIC(type, ^) ARITHMETIC(type, <<) ARITHMETIC(type, >>) \
    __typeof__(a) picked = __builtin_shuffle(a, b, ~b);                    \
    EACH(a) CHECK(picked[i] == (~b[i] & lanes ? b : a)[~b[i] & (lanes - 1)]); }

static void bytes(void) { INTEGER_LANES(signed char, 8) INTEGER_LANES(unsigned char, 2) }
static void words(void) { INTEGER_LANES(unsigned short, 4) INTEGER_LANES(int, 8) }
static void wide(void) { INTEGER_LANES(unsigned long, 2) INTEGER_LANES(__int128, 2) }
static void floats(void) { { ANY_LANES(float, 4) } { ANY_LANES(long double, 2) } }

int main(void) {
    bytes(), words(), wide(), floats();

    struct { char tag; VECTOR(int, 2) pairs[2]; } elided = { 'x', 1, 2, { 3 } };
    VECTOR(int, 2) pair = elided.pairs[0];
    pair = (VECTOR(int, 2)){ pair[1], pair[0] };
    CHECK(pair[0] == 2 && pair[1] == 1 && elided.pairs[1][0] == 3 && elided.pairs[1][1] == 0);
    CHECK(((VECTOR(int, 2))((long)pair ^ -1))[0] == ~2);
    CHECK(__builtin_shufflevector(pair, elided.pairs[1], 2, 0, 1, 3)[0] == 3);
}
