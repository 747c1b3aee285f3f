// Complex numbers and generic vectors.
#include "../support/check.h"
#include <tgmath.h>

typedef int Ints __attribute__((vector_size(16)));
typedef float Floats __attribute__((vector_size(16)));
typedef unsigned char Bytes __attribute__((vector_size(8)));

static const double complex folded = (1 + 2 * I) * (3 - I);
static Ints constant = (Ints){2, 3, 4, 5};

static float complex __attribute__((noinline)) rotate(float complex z) { return z * I; }
static Floats __attribute__((noinline)) scale(Floats v, float by) { return v * by; }

HAS_TYPE(sqrt(1.0f), float);
HAS_TYPE(pow(1.0f, 2), double);
HAS_TYPE(exp(1.0L * I), long double complex);
HAS_TYPE(fabs(1.0f * I), float);

int main(void) {
    double complex z = OPAQUE(3.0) + 4 * I;
    CHECK(folded == 5 + 5 * I && fabs(z) == 5 && conj(z) == ~z && cimag(~z) == -4);
    CHECK(z * z == -7 + 24 * I && z / (2 * I) == 2 - 1.5 * I && 1 - z == -2 - 4 * I);
    CHECK(rotate(z) == -4 + 3 * I && (int)z == 3 && (_Bool)(z - 3));
    __imag__ z = 1;
    CHECK(z++ == 3 + I && (z *= 2) == 8 + 2 * I);
    CHECK(cimag(2 * CMPLX(INFINITY, 1)) == 2);
    _Complex int exact = OPAQUE(7) + 9i;
    CHECK(exact / (1 + 1i) == 8 + 1i);

    Ints a = constant, b = {10, 1};
    Ints less = a < b, mixed = __builtin_shuffle(a, b, (Ints){4, 3, 9, 0});
    CHECK(less[0] == -1 && less[1] == 0 && mixed[0] == 10 && mixed[1] == 5 && mixed[2] == 3);
    a[OPAQUE(2)] = -8;
    a >>= 1;
    CHECK(a[2] == -4 && (-a)[3] == -2 && __builtin_shufflevector(a, b, 4, 2)[1] == -4);
    Floats floats = scale(__builtin_convertvector(a, Floats), 0.5f);
    CHECK(floats[2] == -2 && ((Ints)floats)[3] == 0x3f800000);
    Bytes bytes = (Bytes)OPAQUE(-1L) + 2;
    CHECK((long)bytes == 0x0101010101010101);
}
