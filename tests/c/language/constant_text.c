// Functions that measure and compare constant data fold once inlining shows that data.
// look: -O2
// in: folded
// lacks: call
// in: unknown
// has: @strlen
// has: @strcmp
// has: @memcmp
#include "../support/check.h"

typedef __SIZE_TYPE__ size_t;
size_t strlen(const char *);
int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
int memcmp(const void *, const void *, size_t);

#define INLINE __attribute__((always_inline)) static inline

INLINE int sign(int x) { return (x > 0) - (x < 0); }
INLINE size_t length(const char *s) { return strlen(s); }
INLINE int is_length_known(const char *s) { return __builtin_constant_p(strlen(s) + 1); }
INLINE int order(const char *a, const char *b) { return sign(strcmp(a, b)); }
INLINE int order_within(const char *a, const char *b, size_t n) { return sign(strncmp(a, b, n)); }
INLINE int bytes_order(const void *a, const void *b, size_t n) { return sign(memcmp(a, b, n)); }

static const char padded[8] = "ab", unended[2] = "ab";
static const char *const addresses[2] = {padded, padded};
char changing[4] = "ab";
__attribute__((weak)) const char replaceable[] = "abcde";

__attribute__((noipa)) int folded(void) {
    return length("four") == 4 && length(padded + 1) == 1 && length(padded + 5) == 0
        && order("ab", padded) == 0 && order("a", "ab") == -1 && order("\xff", "a") == 1
        && order("a\0b", "a\0c") == 0 && order_within("abc", "abd", 2) == 0
        && order_within("abc", "abd", 9) == -1 && order_within(unended, "abc", 2) == 0
        && bytes_order("a\0b", "a\0c", 3) == -1 && bytes_order("a", "b", 0) == 0;
}

__attribute__((noipa)) int unknown(void) {
    return length(changing) == 3 && order(replaceable, "abcde") == 0
        && bytes_order(addresses, padded + 3, 4) != 0;
}

int main(void) {
    changing[2] = 'c';
    CHECK(folded() && unknown());
    CHECK(!is_length_known(OPAQUE((char *)0)));
#ifdef __OPTIMIZE__
    CHECK(is_length_known("four"));
#endif
}
