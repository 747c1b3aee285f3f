// A name of the C library that means something else is neither folded nor called in place of another.
// flags: -w -fno-builtin-strlen -fno-builtin-fputs -lm
// prints: one
// prints: two
// look: -O2 -fno-fp-int-builtin-inexact
// in: main
// has: @fprintf
// has: @strlen
// has: @floor(
// lacks: @fputs
#include "../support/check.h"

extern struct file *stdout;
int fprintf(struct file *, const char *, ...);
__SIZE_TYPE__ strlen(const char *);
double floor(double);

static int puts(const char *text) { return 0; }
float floorf(float x) { return floor(x) + 1; }

// Its own call must not become a call of itself.
int putchar(int) __asm__("my_putchar");
__attribute__((noipa)) int my_putchar(int c) {
    __builtin_printf("%c", c);
    return c;
}

static inline __SIZE_TYPE__ length(const char *text) { return strlen(text) + __builtin_strlen(text); }

int main(void) {
    __builtin_printf("one\n");
    fprintf(stdout, "two");
    my_putchar('\n');
    CHECK(length("abc") == 6 && floor(OPAQUE(1.5f)) == 1 && floorf(1.5f) == 2 && !puts(""));
}
