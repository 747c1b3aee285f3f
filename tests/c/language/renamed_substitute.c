// A cheaper call goes to the name that the program gives its function, even if the program defines that.
#include "../support/check.h"

int printf(const char *, ...);
int puts(const char *) __asm__("counting_puts");

static volatile int lines;

int counting_puts(const char *text) { return ++lines; }

int main(void) {
#ifdef __OPTIMIZE__
    printf("counted, and not printed\n");
    CHECK(lines == 1);
#endif
}
