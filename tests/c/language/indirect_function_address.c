// An indirect function's address in data, in a unit that goes through the assembler.
#include "../support/check.h"

static int next(int n) { return n + 1; }
static int (*resolve(void))(int) { return next; }
static int resolved(int) __attribute__((ifunc("resolve")));

int (*volatile table[])(int) = {resolved};

__asm__(".text");

int main(void) {
    CHECK(table[0](1) == 2 && resolved(2) == 3);
#ifdef __aarch64__ // Elsewhere the two differ with gcc too.
    CHECK(table[0] == resolved);
#endif
}
