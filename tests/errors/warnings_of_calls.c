// flags: -Wall -Wextra -Wformat=2 -Wformat-signedness -Walloca -Walloc-zero -Walloc-size-larger-than=1KiB -Wsuggest-attribute=format
#include <alloca.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
void list(const char *, ...) __attribute__((sentinel));
const char *translate(const char *) __attribute__((format_arg(1)));
void report(const char *, ...) __attribute__((format(printf, 1, 2)));
void keep(void *), both(int *restrict, int *restrict), number(double);

void memory(char *p, const char *q, int *ip, unsigned u, double d, long l) {
    int table[8];
    memset(p, 0, sizeof p); // warning: size of the pointer
    memcpy(p, q, sizeof *p);
    memset(p, 8, 0); // warning: arguments exchanged
    memset(table, 0, 8); // warning: number of elements
    memset(table, 0, sizeof table);
    both(ip, ip); // warning: is the same pointer
    both(ip, ip + 1);
    keep(alloca(u)); // warning: 'alloca' takes memory
    keep(malloc(0)); // warning: no memory at all
    keep(malloc(-1)); // warning: no object can have this size
    keep(calloc(2, 513)); // warning: 1026 bytes, which is more than 1024
    keep(calloc(2, 512));
    memcpy(p + 1, p, 4); // warning: use 'memmove'
    memcpy(p + 4, p, 4);
    memmove(p + 1, p, 4);
    keep(__builtin_return_address(1)); // warning: frames of callers
    keep(__builtin_return_address(0));
    number(abs(u)); // warning: is never negative
    number(abs(d)); // warning: use 'fabs'
    number(abs(l)); // warning: is wider
    number(fabs(d) + labs(l));
    list("a", "b"); // warning: must end with a null pointer
    list("a", "b", NULL);
}

void formats(const char *text, int i, unsigned u, unsigned char byte) {
    printf(text, i); // warning: and so is not checked
    printf(strchr(text, ' ')); // warning: no arguments follow
    printf(translate("%s"), i); // warning: expects 'char *'
    printf(i ? "%d" : "%s", i); // warning: expects 'char *'
    printf(i ? "%d" : "none", i);
    printf("%2$s %1$d", i, text);
    printf("%2$d %1$d", i, text); // warning: expects 'int'
    printf("%#s", text); // warning: has a flag
    printf("%-08d", i); // warning: overrides
    printf("%.2c", i); // warning: has a precision
    printf("%-*.*s %+08.2f %#x", i, i, text, 1.0, u);
    printf(""); // warning: is empty
    printf(i ? "" : "some");
    printf("a\0b"); // warning: ends early
    printf("%d", u); // warning: expects 'int'
    printf("%u", byte);
    printf(NULL); // warning: argument 1 is null
    report(NULL);
}

void dates(char *text, struct tm *date, char (*name)[8]) {
    strftime(text, 9, "%Y-%m-%-d %%", date);
    strftime(text, 9, "%y", date); // warning: only two digits
    strftime(text, 9, "%Q", date); // warning: not a valid conversion
    memset(date, 0, sizeof(struct tm *)); // warning: size of the pointer
    strncpy(text, *name, sizeof *name); // warning: size of the source
}

void forward(const char *format, int level, ...) {
    va_list arguments;
    va_start(arguments, format); // warning: needs the last named parameter
    if (level) vprintf(format, arguments); // warning: with the attribute 'format'
    va_end(arguments);
}
