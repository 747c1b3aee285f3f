// Under ISO C, a name that the edition does not reserve is the program's own.
// flags: -std=c99 support/own_names.c
#include "../support/check.h"

int bcmp(const void *, const void *, unsigned long);
void *alloca(unsigned long);
void _exit(int);
double roundeven(double);
extern int calls;

int main(void) {
    CHECK(bcmp("a", "a", 1) == 9 && alloca(1) == 0);
    roundeven(1);
    _exit(1);
    CHECK(calls == 2);
}
