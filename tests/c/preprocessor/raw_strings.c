// GNU C's raw strings keep every byte, even a backslash before a line end.
#include "../support/check.h"
#include <string.h>

#if 0
R"(
#else
)"
#error a raw string hides directives, also where it is skipped
#endif

#define SAME(x) x

int main(void) {
    CHECK(!strcmp(R"(a\n"b")", "a\\n\"b\"") && sizeof R"()" == 1);
    CHECK(!strcmp(SAME(u8R"tag()", /* )tag"), ")\", /* "));
    const char *lines = R"(one
two\
three)";
    CHECK(!strcmp(lines, "one\ntwo\\\nthree") && __LINE__ == 20);
    CHECK(sizeof LR"(é\)" == 3 * sizeof L"" && UR"(é)"[0] == 0xe9);
}
