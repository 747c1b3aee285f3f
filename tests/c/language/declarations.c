// Declarators, scopes, linkage and old-style functions.
// flags: -w
#include "../support/check.h"

typedef int Number;
typedef int Row[3];

static int twice(int x) { return 2 * x; }
static int (*choose(int ignored))(int x) { return ignored ? twice : 0; }
static Row *second(Row rows[static 2]) { return rows + 1; }
static int hides_typedef(unsigned Number) { return Number * 2; }
static int takes_function(int (Number), Number);
static int takes_function(int f(Number), Number n) { return f(n); }
static int uses_own_enum(enum { FIRST = 4 } e) { return e + FIRST; }

double old_style(c, f, p, n) float f; char c, *p; { return c + f + *p + n; }
int prototyped(short);
int prototyped(s) short s; { return s; }
implicit_int() { return 7; }

int tentative, tentative;
int tentative = 3;
extern int completed[];
int completed[] = {1, 2, 3};
static int internal = 5;

inline int c99_inline(int x) { return x + 1; }
extern int c99_inline(int);

/* Only for inlining, so that the library's function of this name must still be there. */
extern inline __attribute__((gnu_inline)) int toupper(int c) { return c - 32; }

int renamed(const char *) __asm__("atoi");

enum Small { A, B = 5, C };
enum Negative { MINUS = -1 };
enum Wide { HUGE = 1L << 40 };
enum __attribute__((packed)) Packed { P = 200 };
_Static_assert(sizeof(enum Wide) == 8 && sizeof HUGE == 8 && sizeof(enum Packed) == 1, "enum sizes");
HAS_TYPE(C, int);
HAS_TYPE((enum Small)0 + 0, unsigned);
HAS_TYPE((enum Negative)0 + 0, int);

typedef int Word __attribute__((mode(DI)));
typedef int Order __attribute__((mode(libgcc_cmp_return)));
#ifdef __aarch64__
_Static_assert(sizeof(Order) == 4, "libgcc compares into an int");
#else
_Static_assert(sizeof(Order) == 8, "libgcc compares into a word");
#endif
HAS_TYPE((Word)0, long);
_Static_assert(__builtin_types_compatible_p(const Row, int[]), "qualifiers do not count");

struct Tag { int outer; };

static int next(void) {
    static int counter = 10;
    return counter++;
}

int main(void) {
    Row rows[2] = {{1, 2, 3}, {4, 5, 6}};
    CHECK(choose(1)(4) == 8 && (**choose)(0) == 0);
    CHECK((*second(rows))[2] == 6);
    CHECK(hides_typedef(3) == 6 && takes_function(twice, 5) == 10 && uses_own_enum(1) == 5);
    CHECK(old_style(257, 0.5f, "\2", 10) == 13.5 && prototyped(70000) == 4464 && implicit_int() == 7);
    CHECK(undeclared(2) == 4);
    CHECK(tentative == 3 && sizeof completed == 12 && C == 6);
    CHECK(c99_inline(1) == 2 && OPAQUE(&c99_inline)(2) == 3 && OPAQUE(&toupper)('1') == '1');
    CHECK(renamed("42") == 42);
    CHECK(next() == 10 && next() == 11);
    {
        struct Tag;
        struct Tag *early;
        struct Tag { char inner[9]; };
        CHECK(sizeof *early == 9);
        Number Number = sizeof Number;
        CHECK(Number == 4);
    }
    __auto_type decayed = rows;
    HAS_TYPE(decayed, Row *);
    __typeof__(rows[0]) copy;
    CHECK(sizeof copy == sizeof(Row) && internal == 5 && __func__[0] == 'm');
}

int undeclared(int x) { return x * x; }
