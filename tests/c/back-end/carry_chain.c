// A carry stays in its flag from one limb to the next.
// targets: x86_64
// look: -O2 -S
// count: 2 adcq
// lacks: shrb
// look: -O2 -S -madx
// count: 2 adcx
// lacks: shrb
#include <x86intrin.h>

#include "../support/check.h"

typedef unsigned long long Limb;

__attribute__((noipa)) int add3(Limb *restrict sum, const Limb *a, const Limb *b) {
    unsigned char carry = _addcarry_u64(0, a[0], b[0], &sum[0]);
    carry = _addcarry_u64(carry, a[1], b[1], &sum[1]);
    return _addcarry_u64(carry, a[2], b[2], &sum[2]);
}

int main(void) {
    Limb sum[3];
    CHECK(add3(sum, (Limb[]){-1, -1, 5}, (Limb[]){1, 0, -1}) == 1 && sum[0] == 0 && sum[1] == 0 && sum[2] == 5);
}
