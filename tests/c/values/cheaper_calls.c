// Calls of the C library that a few instructions can do, also when only inlining shows it.
// flags: -lm
// look: -O2
// in: texts
// lacks: call
// in: square
// lacks: call
// in: wave
// has: @sincos
// lacks: @cos
// in: scratch
// lacks: call
// in: greater
// lacks: call
// in: down
// lacks: call
// in: scaled
// has: fdiv
// look: -O2 -fno-fp-int-builtin-inexact
// in: down
// has: @floor
// look: -O2 -msse4.1
// in: down
// has: ffloor
// look: -O2 -ffast-math
// in: scaled
// lacks: fdiv
// count: 1 fmul
// look: -O2 -fno-builtin
// has: @strcpy
// has: @calloc
// has: @pow
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../support/check.h"

#define KERNEL __attribute__((noipa))

static int is(const char *text, const char *word) { return strcmp(text, word) == 0; }
static double power(double x, double n) { return pow(x, n); }

KERNEL int texts(char *to, const char *from) { return strcpy(to, "copy"), is(from, "ab") + 2 * !memcmp(to, from, 3) + 4 * !strlen(from); }
KERNEL double square(double x) { return power(x, 2); }
KERNEL double wave(double x) { return sin(x) - cos(x); }
KERNEL double greater(double a, double b) { return fmax(a, b); }
KERNEL double down(double x) { return floor(x); }
KERNEL double scaled(double x) { return x * 6 / 3; }

KERNEL int scratch(int n) {
    int *p = calloc(2, sizeof *p);
    if (!p) return -1;
    p[0] = n;
    n = p[0] + p[1];
    free(p);
    return n;
}

int main(void) {
    char text[8];
    CHECK(texts(text, "ab") == 1 && texts(text, "cope") == 2 && texts(text, "\0\0") == 4 && texts(text, "abc") == 0);
    CHECK(square(-3) == 9 && wave(0) == -1 && scratch(5) == 5 && scaled(2) == 4);
    CHECK(greater(NAN, -1) == -1 && greater(2, NAN) == 2 && isnan(greater(NAN, NAN)) && greater(1, 3) == 3);
    CHECK(down(-0.5) == -1 && signbit(down(-0.0)) && down(1e300) == 1e300);
}
