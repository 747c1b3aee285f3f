// An attribute inside a declarator belongs to the type at that place, or else to the declaration.
// flags: -Wno-attributes
#include "../support/check.h"
#define WITH(...) __attribute__((__VA_ARGS__))

_Static_assert(_Alignof(char *WITH(aligned(32))) == 32, "");
char *WITH(aligned(32)) *to_aligned;
_Static_assert(__alignof__(to_aligned) == 8 && __alignof__(__typeof__(*to_aligned)) == 32, "");
struct { char tag; long (WITH(aligned(2)) value); } lowered;
_Static_assert(sizeof lowered == 10, "");
struct { char tag; int *WITH(packed) pointer; } unpacked;
_Static_assert(sizeof unpacked == 16, "");
int (WITH(mode(QI)) *to_byte);
_Static_assert(sizeof *to_byte == 1, "");

enum WITH(may_alias) colour { RED };
WITH(noipa) static long through_pointer(long *number, char *WITH(may_alias) *pointer) {
    *number = 5;
    *pointer = 0;
    return *number;
}
WITH(noipa) static float through_enum(float *number, enum colour *colour) {
    *number = 5;
    *colour = RED;
    return *number;
}

static int calls;
static void count(void) { calls++; }
WITH(noinline) static void (WITH(noreturn) *fatal_handler(void))(void) { return count; }
WITH(noinline) static int (WITH(const) *counting_getter(void))(void) { calls++; return 0; }
WITH(noinline) static void (*also_fatal(void))(void) [[gnu::noreturn]] { return count; }
extern int *WITH(weak) absent(void);

// A deallocator says nothing of where the result comes from, and `const` does not override `pure`.
void release(int *);
WITH(malloc(release), noipa) static int *share(int *object) { return object; }
WITH(pure) static int read_calls(void);
WITH(const, noipa) static int read_calls(void) { return calls; }

// `[[…]]` after a type belongs to it, and may lower its alignment; a cast drops a typedef's.
typedef int roomy_int __attribute__((aligned(16)));
_Static_assert(sizeof(struct { char c; int [[gnu::aligned(2)]] i; }) == 6, "");
_Static_assert(_Alignof(__typeof__((roomy_int)1)) == _Alignof(int), "");

int main(void) {
    long integer;
    float real;
    CHECK(through_pointer(&integer, (void *)&integer) == 0);
    CHECK(through_enum(&real, (void *)&real) == 0);
    CHECK(fatal_handler() == count);
    CHECK(also_fatal() == count);
    counting_getter();
    CHECK(read_calls() == 1);
    calls++;
    CHECK(read_calls() == 2);
    CHECK(!absent);
    int owned = 1;
    *share(&owned) = 2;
    CHECK(owned == 2);
}
