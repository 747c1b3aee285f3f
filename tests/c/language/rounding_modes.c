// flags: -frounding-math -lm
// With -frounding-math, nothing inexact is folded, merged or moved across a change of the mode.
#include <fenv.h>

static volatile double three = 3;
static volatile long odd = (1L << 53) + 1;

#define DIFFERS(expression) \
    ({ \
        fesetround(FE_DOWNWARD); \
        __auto_type low = expression; \
        fesetround(FE_UPWARD); \
        __auto_type high = expression; \
        fesetround(FE_TONEAREST); \
        low < high; \
    })

int main(void) {
    static const double third = 1.0 / 3;
    char sized[(int)(1.5 * 3)];
    double x = three;
    long n = odd;
    return !(DIFFERS(1.0 / 3) && DIFFERS(1 / x) && DIFFERS((float)0.1) && DIFFERS((double)n)
             && DIFFERS((double)(unsigned long)n) && DIFFERS(__builtin_sqrt(x)) && !DIFFERS(x * 2)
             && third == 1 / x && sizeof sized == 4);
}
