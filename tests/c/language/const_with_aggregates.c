// A `const` or `pure` function still reads the copy of an aggregate that some targets pass by address.
#include <stdarg.h>

#include "../support/check.h"

struct big { long words[6]; };
#define QUERY(kind) __attribute__((kind, noipa)) long

QUERY(const) ends(struct big b) { return b.words[0] + b.words[5]; }
QUERY(pure) scribbling(struct big b) { return ++*(volatile long *)&b.words[5]; }
QUERY(const) real_part(long double _Complex z) { return __real__ z; }
__attribute__((const, noinline)) static long seen(struct big b) { return b.words[5]; }

QUERY(const) variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    return va_arg(list, struct big).words[5];
}

static long through(long function(struct big), struct big *b) { return function(*b); }

__attribute__((noipa)) void check(struct big *b, long double _Complex *z) {
    long before = ends(*b) + seen(*b) + variadic(1, *b) + through(ends, b) + real_part(*z);
    b->words[5] = 7, *z += 3;
    CHECK(before == 4 && ends(*b) == 8 && seen(*b) == 7 && variadic(1, *b) == 7);
    CHECK(through(ends, b) == 8 && real_part(*z) == 5 && scribbling(*b) + scribbling(*b) == 16);
}

int main(void) {
    check(&(struct big){{1}}, &(long double _Complex){2});
}
