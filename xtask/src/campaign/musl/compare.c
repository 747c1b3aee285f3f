// compare NAME SEED COUNT: calls Debian's build of one function and Keel's, keel_NAME, with the same
// operands in each rounding mode. Their results and exception flags must be the same, but one NaN is
// as good as another. calls.h has a function for each name, and their table.
#define _GNU_SOURCE
#include <complex.h>
#include <fenv.h>
#include <float.h>
#include <limits.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

enum { SHOWN_DIFFERENCES = 5, MOST_VALUES = 4 };
// On x86-64, musl's FE_ALL_EXCEPT also has the flag for a subnormal operand, of which C says nothing.
enum { STANDARD_FLAGS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW | FE_UNDERFLOW | FE_INEXACT };

static const struct { int mode; const char *name; } ROUNDINGS[] = {
    {FE_TONEAREST, "to nearest"}, {FE_UPWARD, "upward"}, {FE_DOWNWARD, "downward"}, {FE_TOWARDZERO, "toward zero"},
};

// Each also with the other sign. They are rounded to the operand's type.
static const long double SPECIAL[] = {
    0, INFINITY, NAN, 1, 2, 3, 0.5, 1.5, 2.5, 0.1L, 10, 171.7L, 1 + DBL_EPSILON, 1 - FLT_EPSILON / 2, M_PI, M_PI_2,
    88.8L, 104, 709.8L, 745.2L, 11356.6L, 0x1p23, 0x1p31, 0x1p52, 0x1p63, 0x1p64, 0x1p-30, 0x1p-60,
    FLT_TRUE_MIN, FLT_MIN, FLT_MAX, DBL_TRUE_MIN, DBL_MIN, DBL_MAX, LDBL_TRUE_MIN, LDBL_MIN, LDBL_MAX,
};
enum { SPECIALS = 2 * COUNT(SPECIAL) };

struct values { long double at[MOST_VALUES]; int count; };
struct outcome { struct values values; int flags; };

static unsigned long state, trial, differences;
static int rounding;
static struct values operands;
static struct outcome outcomes[2], *outcome;

static unsigned long random_bits(void) {
    state = state * 6364136223846793005 + 1442695040888963407;
    return (state ^ state >> 32) * 0xd6e8feb86659fd93 ^ state >> 29;
}

static long random_up_to(long most) { return (long)(random_bits() % (2 * most + 1)) - most; }

static long double add(struct values *values, long double value) { return values->at[values->count++] = value; }

// The first trials have every pair of special values.
static long double real(int largest_exponent) {
    int is_special = trial < SPECIALS * SPECIALS;
    if (is_special || random_bits() % 16 == 0) {
        unsigned long index = !is_special || operands.count > 1 ? random_bits() : operands.count ? trial / SPECIALS : trial;
        return index % 2 ? -SPECIAL[index % SPECIALS / 2] : SPECIAL[index % SPECIALS / 2];
    }
    if (random_bits() % 8 == 0) return random_up_to(400) / 4.0L;
    int exponent = random_up_to(random_bits() % 4 ? 12 : largest_exponent + LDBL_MANT_DIG);
    return ldexpl((long)random_bits(), exponent - 63);
}

static float next_float(void) { return add(&operands, (float)real(FLT_MAX_EXP)); }
static double next_double(void) { return add(&operands, (double)real(DBL_MAX_EXP)); }
static long double next_long_double(void) { return add(&operands, real(LDBL_MAX_EXP)); }

// As a first operand it is the order of a Bessel function, which takes that many steps.
static int next_int(void) {
    if (operands.count == 0 || random_bits() % 2) return add(&operands, random_up_to(40));
    return add(&operands, random_up_to(random_bits() % 16 ? 1L << random_bits() % 17 : INT_MAX));
}

static long next_long(void) { return random_bits() % 16 ? next_int() : add(&operands, (long)random_bits()); }

#define NEXT_COMPLEX(name, type) \
    static type complex name##_complex(void) { type x = name(), y = name(); return __builtin_complex(x, y); }
NEXT_COMPLEX(next_float, float)
NEXT_COMPLEX(next_double, double)
NEXT_COMPLEX(next_long_double, long double)

static void begin(int build) {
    *(outcome = &outcomes[build]) = (struct outcome){0};
    fesetround(ROUNDINGS[rounding].mode);
    feclearexcept(FE_ALL_EXCEPT);
}

static void end(void) {
    outcome->flags = fetestexcept(STANDARD_FLAGS);
    fesetround(FE_TONEAREST);
}

static void note(long double value) { add(&outcome->values, value); }
static void note_complex(long double complex value) { note(creall(value)), note(cimagl(value)); }

#include "calls.h"

static int outcomes_agree(void) {
    for (int index = 0; index < outcomes[0].values.count; index++) {
        long double x = outcomes[0].values.at[index], y = outcomes[1].values.at[index];
        if (isnan(x) ? !isnan(y) : x != y || signbit(x) != signbit(y)) return 0;
    }
    return outcomes[0].flags == outcomes[1].flags;
}

static void show(const struct values *values, const char *format, ...) {
    va_list list;
    va_start(list, format);
    vprintf(format, list);
    va_end(list);
    for (int index = 0; index < values->count; index++) printf(" %La", values->at[index]);
    printf("\n");
}

int main(int count, char **words) {
    if (count != 4) return 2;
    const struct function *function = FUNCTIONS;
    while (strcmp(function->name, words[1]) != 0)
        if (++function == FUNCTIONS + COUNT(FUNCTIONS)) return 2;
    state = strtoul(words[2], 0, 10);
    unsigned long trials = SPECIALS * SPECIALS + strtoul(words[3], 0, 10);
    for (rounding = 0; rounding < COUNT(ROUNDINGS); rounding++)
        for (trial = 0; trial < trials; trial++) {
            operands.count = 0;
            function->call_both();
            // A single operand has had every special value.
            if (operands.count == 1 && trial == SPECIALS - 1) trial = SPECIALS * SPECIALS - 1;
            if (outcomes_agree() || ++differences > SHOWN_DIFFERENCES) continue;
            show(&operands, "rounding %s, %s of", ROUNDINGS[rounding].name, function->name);
            show(&outcomes[0].values, "    Debian's build: flags %#x,", outcomes[0].flags);
            show(&outcomes[1].values, "    Keel's build:   flags %#x,", outcomes[1].flags);
        }
    if (differences) printf("%lu calls differ\n", differences);
    return differences != 0;
}
