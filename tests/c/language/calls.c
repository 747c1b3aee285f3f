// Aggregates and variable arguments, by value and as results.
#include "../support/check.h"
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

struct Mixed { char tag; float weight; double total; };
struct Large { long words[5]; };
struct Empty {};
typedef union { int *integer; const char *text; } Pointer __attribute__((transparent_union));

static struct Large reversed(struct Large in) {
    struct Large out;
    for (int i = 0; i < 5; i++) out.words[i] = in.words[4 - i];
    in.words[0] = 0;
    return out;
}

static struct Large shifted(const struct Large *in) {
    return (struct Large){{0, in->words[0], in->words[1]}};
}

static struct Mixed after_empty(struct Empty empty, int x) { return (struct Mixed){'m', x, -x}; }
static int first_byte(Pointer pointer) { return *pointer.text; }

static long double sum(const char *kinds, ...) {
    va_list list, copy;
    va_start(list, kinds);
    va_copy(copy, list);
    long double total = 0;
    for (; *kinds; kinds++) {
        switch (*kinds) {
        case 'i': total += va_arg(copy, int); break;
        case 'd': total += va_arg(copy, double); break;
        case 'L': total += va_arg(copy, long double); break;
        case 'W': total += va_arg(copy, __int128) >> 64; break;
        case 'M': total += va_arg(copy, struct Mixed).total; break;
        case 'B': total += va_arg(copy, struct Large).words[4]; break;
        }
    }
    va_end(copy);
    va_end(list);
    return total;
}

char line[32];

extern inline __attribute__((always_inline, gnu_inline)) int forward(const char *format, ...) {
    if (__builtin_va_arg_pack_len() == 0) return -1;
    return snprintf(line, sizeof line, format, __builtin_va_arg_pack());
}

int main(void) {
    struct Large large = {{1, 2, 3, 4, 5}};
    CHECK(reversed(large).words[0] == 5 && large.words[0] == 1);
    large = shifted(&large);
    CHECK(large.words[1] == 1 && large.words[2] == 2);
    large.words[4] = 100;

    struct Mixed mixed = after_empty((struct Empty){}, 8);
    CHECK(mixed.tag == 'm' && mixed.weight == 8 && (OPAQUE(0) ? mixed : after_empty((struct Empty){}, 2)).total == -2);
    CHECK(first_byte("x") == 'x');
    CHECK(sum("idLWMB", (char)1, 2.5f, 0.25L, (__int128)7 << 64, mixed, large) == 102.75L);
    CHECK(sum("MMMMMMMi", mixed, mixed, mixed, mixed, mixed, mixed, mixed, 1) == -55);
    CHECK(forward("none") == -1 && forward("%d %.1f", 1, 2.0) == 5 && !strcmp(line, "1 2.0"));
}
