// With _FORTIFY_SOURCE, glibc's inline wrappers reach its checking functions.
// flags: -D_FORTIFY_SOURCE=2 -w
// look: -O2
// in: unknown_length
// has: __memcpy_chk
// in: known_length
// lacks: __memcpy_chk
// in: format
// has: __snprintf_chk
#include "../support/check.h"
#include <stdio.h>
#include <string.h>

char buffer[8];

void unknown_length(const char *text, size_t length) { memcpy(buffer, text, length); }
void known_length(const char *text) { memcpy(buffer, text, 2); }
int format(size_t room, int number) { return snprintf(buffer + 4, room, "%d", number); }

int main(void) {
    unknown_length("abcd", 4);
    known_length("xy");
    CHECK(format(4, 12) == 2 && !strcmp(buffer, "xycd12"));
}
