// The operator # gives a raw string as it was written.
#include <string.h>

#include "../support/check.h"

#define SPELL(x) #x

int main(void) {
    CHECK(strcmp(SPELL(R"x(a\b"c)x"), "R\"x(a\\b\"c)x\"") == 0);
    const char *lines = SPELL(u8R"(one
two)");
    CHECK(strcmp(lines, "u8R\"(one\ntwo)\"") == 0);
    return 0;
}
