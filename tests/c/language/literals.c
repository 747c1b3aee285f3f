// Character, string and floating literals.
// flags: -w
#include "../support/check.h"
#include <float.h>
#include <string.h>
#include <uchar.h>

HAS_TYPE(u"a"[0], char16_t);
HAS_TYPE(U'a', char32_t);
HAS_TYPE(1.0f32, _Float32);

int main(void) {
    CHECK('\377' == (char)255 && '\x41' == 'A' && '\e' == 27 && 'ab' == 0x6162 && L'é' == 0xe9);
    CHECK(sizeof "\x1" "2\0123" == 5 && !memcmp("\u00e9" u8"€", "\xc3\xa9\xe2\x82\xac", 6));
    CHECK(sizeof u"😀" == 6 && u"😀"[1] == 0xde00 && ("a" U"😀")[1] == 0x1f600);
    int caf\u00e9 = 1, $dollar = 2;
    CHECK(café + $dollar == 3);
    CHECK(0x.8p1 == 1 && 1e1 == 10 && 010 == 8 && 09.5 == 9.5 && 1e999 > DBL_MAX);
    CHECK(0.1f != 0.1 && 0.1L != 0.1 && DBL_TRUE_MIN / 2 == 0 && 1 + LDBL_EPSILON > 1);
    /* Just above the midpoint of two floats; rounding to double first would give 1. */
    CHECK(1.00000005960464477539062500001f > 1);
    int digraphs<:1:> = <%7%>;
    CHECK(digraphs[0] == 7);
}
