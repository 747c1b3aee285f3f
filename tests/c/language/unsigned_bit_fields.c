// Two options of embedded projects that change the types of plain spellings.
// flags: -funsigned-bitfields -fsingle-precision-constant
#include "../support/check.h"

typedef int plain;
typedef signed int explicit;
typedef explicit renamed;
enum sign { NEGATIVE = -1 };

struct fields {
    int a : 3;
    signed b : 3;
    const plain c : 3;
    renamed d : 3;
    long e : 40;
    enum sign f : 3;
    signed char g : 3;
    int whole;
} fields = {-1, -1, -1, -1, -1, -1, -1, -1};

int main(void)
{
    CHECK(fields.a == 7 && fields.c == 7 && fields.e == 0xffffffffff);
    CHECK(fields.b == -1 && fields.d == -1 && fields.f == -1 && fields.g == -1 && fields.whole < 0);

    HAS_TYPE(0.1, float);
    HAS_TYPE(0.1L, long double);
    HAS_TYPE(__DBL_EPSILON__, double);
    CHECK(OPAQUE(0.1) == 0.1f);
    return 0;
}
