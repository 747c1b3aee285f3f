// flags: -Wunsuffixed-float-constants
#include <float.h>

double plain = 1.0; // warning: has no suffix
double exponent = 1e3; // warning: has no suffix
double others[] = {1.0f, 1.0L, 1.0d, 0x1p3, DBL_MAX, 1};
