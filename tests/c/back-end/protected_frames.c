// Arrays of characters lie next to the guard, then structs that hold one, other arrays below them, and all else below those.
// flags: -fstack-protector-strong
// look: -O2
// in: fixed_offsets
// has: __stack_chk_fail
// count: 3 erase
#include "../support/check.h"

struct request { void (*handler)(void); long padding[1], more; };
struct plain { long a, b, c, d, e, f, g, h, i; };

__attribute__((noipa)) int are_ordered(void *low, void *middle, void *high) {
    return (long)low < (long)middle && (long)middle < (long)high;
}

void fixed_offsets(void) { volatile char text[4]; text[1] = 0; }

int main(void) {
    char text[4];
    struct plain plain;
    struct request request;
    struct { int length; char text[12]; } line;
    int numbers[3];
    CHECK(are_ordered(&request, &line, text) && are_ordered(numbers, &line, text));
    CHECK(are_ordered(&plain, &request, text) && are_ordered(&plain, numbers, text));
}
