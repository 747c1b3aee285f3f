// An operand's bits reach any kind of register that is large enough, and come back unchanged.
#include "../support/check.h"

#if defined __x86_64__
#define FLOAT "x"
#elif defined __aarch64__
#define FLOAT "w"
#else
#define FLOAT "f"
#endif

#define TIE(Out, letter, value) ({ Out out; asm("" : "=" letter(out) : "0"(OPAQUE(value))); out; })

struct halves { unsigned short first, second; };
struct words { long first, second; };

static void across_classes(void) {
    CHECK(TIE(unsigned, "r", -2.0f) == 0xc0000000 && TIE(long, "r", 2.0) == 1L << 62);
    CHECK(TIE(float, FLOAT, 0x40400000) == 3 && TIE(double, FLOAT, 1L << 62) == 2);
    CHECK(TIE(long, FLOAT, 2.0) == 1L << 62 && TIE(double, "r", 1L << 62) == 2);
    long whole = OPAQUE(-7L);
    _Complex float both = OPAQUE(1.0f) + 2.0fi;
    asm("" : "+" FLOAT(whole), "+r"(both));
    asm("" : "=r"((unsigned long)whole) : "0"(whole));
    CHECK(whole == -7 && __imag__ both == 2);
}

static void aggregates(void) {
    struct halves small = {OPAQUE(1), 2};
    struct words large = {OPAQUE(3), 4};
    asm("" : "+r"(small), "+r"(large));
    asm("" : "+" FLOAT(small), "+" FLOAT(large));
    CHECK(small.first == 1 && small.second == 2 && large.first == 3 && large.second == 4);
}

static void sixteen_bytes(void) {
    __int128 wide = OPAQUE((__int128)9 << 64 | 8);
    long double real = OPAQUE(2.5L);
    asm("" : "+r"(wide), "+r"(real));
    asm("" : "+" FLOAT(wide));
    CHECK(wide >> 64 == 9 && (long)wide == 8 && real == 2.5L);
    CHECK(TIE(__int128, "r", wide + 1) == wide + 1);
}

// More operands than any target has registers for.
#define FIVE(at) "g"(n[at] + 1), "rm"(n[at + 1] + 1), "g"(n[at + 2] + 1), "X"(n[at + 3] + 1), "g"(n[at + 4] + 1)
static long many(const long *n) {
    long kept = n[0];
    asm("" : "+rm"(kept) : FIVE(0), FIVE(5), FIVE(10), FIVE(15), FIVE(20));
    return kept;
}

static void tied_to_memory(void) {
    struct { long items[5]; } from = {{1, 2, 3, 4, OPAQUE(5)}}, to;
    asm("" : "=m"(from) : "0"(from));
    to = from;
    CHECK(to.items[4] == 5);
}

int main(void) {
    across_classes();
    aggregates();
    sixteen_bytes();
    tied_to_memory();
    CHECK(many((long[25]){OPAQUE(6)}) == 6);
}
