// Filling the locals spares the parameters, also those that inner functions use.
// flags: -ftrivial-auto-var-init=pattern -fpack-struct
#include <stddef.h>

#include "../support/check.h"

_Static_assert(_Alignof(max_align_t) == _Alignof(long double), "packing spares it");

struct pair { long first, second; };

static long outer(int number, struct pair pair) {
    unsigned char unset;
    long middle(long own) {
        long inner(void) { return own + number + pair.second + unset; }
        return inner();
    }
    return middle(100);
}

int main(void) {
    CHECK(outer(OPAQUE(5), (struct pair){1, 20}) == 125 + 0xfe);
    return 0;
}
