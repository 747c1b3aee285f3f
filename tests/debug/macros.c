// flags: -g3 -DFROM_COMMAND=6
#include <limits.h>
#include <stddef.h>

#define WIDTH 7
#define AREA(height) (WIDTH * (height))
#define JOIN(a, ...) a##__VA_ARGS__

volatile int rows = 3;

static void early(void) {
    rows++; // stop:
    // gdb: print WIDTH => = 7
    // gdb: print AREA(rows) => = 21
    // gdb: print FROM_COMMAND + CHAR_BIT => = 14
    // gdb: info macro WIDTH => macros.c:5
    // gdb: info macro JOIN => #define JOIN(a, ...) a ##__VA_ARGS__
    // gdb: info macro offsetof => included at ...macros.c:3
    // gdb: macro expand LATE => expands to: LATE
}

#pragma push_macro("WIDTH")
#undef WIDTH
#define WIDTH 9
#define LATE 1

static void middle(void) {
    rows++; // stop:
    // gdb: print WIDTH + LATE => = 10
}

#pragma pop_macro("WIDTH")
#undef LATE

int main(void) {
    early();
    middle();
    return rows != 5; // stop:
    // gdb: print WIDTH => = 7
    // gdb: macro expand LATE => expands to: LATE
}
