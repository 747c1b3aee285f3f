// Locals without an initializer hold the pattern, and their padding zeros.
// flags: -ftrivial-auto-var-init=pattern
// look: -O0 --emit=ir
// in: exempt
// lacks: memset
#include "../support/check.h"
#include <string.h>

struct spaced { char tag; int value; };
static const unsigned char filled[] = {0xfe, 0, 0, 0, 0xfe, 0xfe, 0xfe, 0xfe};

__attribute__((noipa)) static int is_filled(void *object, int count) {
    int same = 1;
    for (int i = 0; i < count; i++) same &= !memcmp((struct spaced *)object + i, filled, sizeof filled);
    memset(object, 1, count * sizeof filled);
    return same;
}

void exempt(void) {
    char buffer[64] __attribute__((uninitialized));
    is_filled(buffer, 8);
}

__attribute__((noipa)) static int bypassed(int way) {
    switch (way) {
        struct spaced skipped;
    case 0:
        return is_filled(&skipped, 1);
    }
    goto inside;
    {
        unsigned number = 1;
    inside:
        return number == 0xfefefefe;
    }
}

__attribute__((optimize("trivial-auto-var-init=zero"))) static long zeroed(int count) {
    long number, numbers[count];
    double real;
    return number + numbers[count - 1] + real;
}

int main(void) {
    for (int round = 0; round < 2; round++) {
        struct spaced one, many[10], varying[OPAQUE(3)][2];
        unsigned long number;
        _Bool truth;
        struct { struct spaced few[2], many[9]; union { struct spaced more[6]; char first; }; } nested;
        CHECK(is_filled(&one, 1) && is_filled(many, 10) && is_filled(varying, 6));
        CHECK(is_filled(&nested, 17));
        CHECK(number == 0xfefefefefefefefe && !truth);
        number = 1;
        one.tag = (char)0xfe, one.value = (int)0xfefefefe;
        struct spaced copy = one;
        CHECK(is_filled(&copy, 1));
    }
    CHECK(bypassed(0) && bypassed(1) && zeroed(100) == 0);
}
