// With _FORTIFY_SOURCE, glibc's inline wrappers reach its checking functions.
// flags: -D_FORTIFY_SOURCE=2 -w
// look: -O2
// in: unknown_length
// has: __memcpy_chk
// in: known_length
// lacks: __memcpy_chk
// in: format
// has: __snprintf_chk
// in: through_local
// has: __strcpy_chk
// in: without_prototype
// has: __strcpy_chk
// in: through_table
// has: __snprintf_chk
// in: through_callback
// has: __strcpy_chk
// in: through_unknown
// lacks: _chk
#include "../support/check.h"
#include <stdio.h>
#include <string.h>

char buffer[8];

void unknown_length(const char *text, size_t length) { memcpy(buffer, text, length); }
void known_length(const char *text) { memcpy(buffer, text, 2); }
int format(size_t room, int number) { return snprintf(buffer + 4, room, "%d", number); }

typedef char *copier(char *, const char *);
static const struct { int (*print)(char *, size_t, const char *, ...); } table = {snprintf};
static char *apply(copier *copy, const char *text) { return copy(buffer, text); }

void through_local(const char *text) { copier *copy = strcpy; copy(buffer, text); }
void without_prototype(const char *text) { char *(*copy)() = strcpy; copy(buffer, text); }
int through_table(size_t room, int number) { return table.print(buffer, room, "%d", number); }
char *through_callback(const char *text) { return apply(strcat, text), apply(strcpy, text); }
__attribute__((noipa)) char *through_unknown(copier *copy) { return copy(buffer, "z"); }

int main(void) {
    unknown_length("abcd", 4);
    known_length("xy");
    CHECK(format(4, 12) == 2 && !strcmp(buffer, "xycd12"));
    through_local("ab");
    CHECK(through_unknown(strcat) == buffer && !strcmp(buffer, "abz"));
    CHECK(through_table(3, 345) == 3 && !strcmp(buffer, "34"));
    CHECK(through_callback("q") == buffer && !strcmp(buffer, "q"));
}
