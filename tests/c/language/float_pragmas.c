// The standard's pragmas keep a product apart from a sum, and arithmetic in the current rounding mode.
// look: -O2 -mfma -S
// in: fused
// has: vfmadd
// in: apart_in_block
// lacks: vfmadd
// in: apart_in_file
// lacks: vfmadd
// in: fused_again
// has: vfmadd
// look: -O2 -S
// lacks: vfmadd
#include <fenv.h>

#include "../support/check.h"

double fused(double a, double b, double c) { return a * b + c; }
double apart_in_block(double a, double b, double c) {
#pragma STDC FP_CONTRACT OFF
    return a * b + c;
}
#pragma STDC FP_CONTRACT OFF
double apart_in_file(double a, double b, double c) { return a * b + c; }
static inline double inlined(double a, double b, double c) { return a * b + c; }
#pragma STDC FP_CONTRACT DEFAULT
#ifdef __x86_64__
__attribute__((target("fma"))) double caller(double a) { return inlined(a, a, a); }
#endif
double fused_again(double a, double b, double c) { return a * b + c; }

int main(void) {
#pragma STDC FENV_ACCESS ON
    fesetround(FE_UPWARD);
    CHECK(1.0 + 0x1p-80 > 1.0);
}
