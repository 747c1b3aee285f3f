// Only a statement that can run is judged.
#include "../support/check.h"

typedef char wide __attribute__((vector_size(64)));

#define LAUNDER(object) \
    switch (sizeof(object)) { \
    case sizeof(long): asm("" : "+r"(object)); break; \
    default: asm("" : "+m"(object)); \
    }

static inline void never_called(int n) { asm("%q7 %c0" : : "i"(n)); }

int main(void) {
    struct { char bytes[11]; } odd = {"abc"};
    wide vector = {1};
    long number = OPAQUE(2);
    LAUNDER(odd) LAUNDER(vector) LAUNDER(number)
    if (sizeof number == 1) asm("%9" : "=&I"(number) : "n"(number) : "no such register");
    while (0) asm("" : : "i"(number));
    CHECK(odd.bytes[2] == 'c' && vector[0] == 1 && number == 2);
    return 0;
    asm("" : : "i"(number));
}
