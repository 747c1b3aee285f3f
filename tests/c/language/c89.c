/* Where C89 means something else than the later editions.
// flags: -ansi -w
*/
#include "../support/check.h"
#include <string.h>

#define TEXT(x) #x
#define EXPANDED(x) TEXT(x)
#define RATIO 8 //**/ 2
#define SLASHES a // b
#define n 7

#if 0
// /*
#else
#error the comment above hides this group
*/
#elifdef __STDC__
#error this is no directive yet
%:else
#error nor is a digraph one
#endif

enum { depth = 0 };

static int after_if(void) {
    if (sizeof(enum { depth = 1 })) {}
    return depth;
}

static int after_body(void) {
    do (void)sizeof(enum { depth = 2 });
    while (depth != 2);
    return depth;
}

static int after_braces(void) {
    switch (0) { enum { depth = 3 }; }
    return depth;
}

int main(void) {
    CHECK(after_if() == 1 && after_body() == 2 && after_braces() == 0);
    CHECK(RATIO == 4 && 9 //**/ 3
          == 3);
    CHECK(strcmp(EXPANDED(SLASHES), "a // b") == 0);
    CHECK(strcmp(EXPANDED(0x1p-n), "0x1p-7") == 0 && strcmp(EXPANDED(1e-n), "1e-n") == 0);
    CHECK(sizeof 9223372036854775808 == sizeof(long) && -9223372036854775808 > 0);
    return 0;
}
