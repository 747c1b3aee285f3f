// What -E prints can be read back: markers say where lines came from, and tokens stay apart.
// look: -E
// has: # 1 "...output.c"
// then: # 1 "...support/second/layered.h" 1
// then: output.c" 2
// then: int spaced = - -1 + +2;
// then: #pragma pack(1)
// then: # 90 "renamed.c"
// look: -E -P
// lacks: output.c
// look: -E -dM
// has: #define PASTE(a,...) a ## __VA_ARGS__
// has: #define __KEEL__ 1
// lacks: __AVX2__
// lacks: spaced
#include "support/second/layered.h"
#define SAME(x) x
#define PASTE(a, ...) a ## __VA_ARGS__
int spaced = -SAME(-)1 +SAME(+)2;
SAME(_Pragma("pack(1)"))
#line 90 "renamed.c"
int main(void) { return spaced != 3; }
