#include <stdio.h>

#include "circle.h"

/* Each build system finds these out by asking the compiler. */
#if !HAVE_STRNLEN || defined HAVE_NO_SUCH_FUNCTION || SIZEOF_LONG != 8
#error a probe went wrong
#endif

int main(void) { printf("%.3f\n", circle_radius(100)); }
