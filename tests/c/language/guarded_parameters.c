// When every function has a guard, a struct that is passed by value lies below the buffers.
// flags: -fstack-protector-all
#include <stdint.h>

#include "../support/check.h"

struct large { long words[9]; };

__attribute__((noipa)) int is_below(void *object, char *buffer) { return (uintptr_t)object < (uintptr_t)buffer; }

__attribute__((noipa)) long last(struct large parameter) {
    char buffer[16];
    CHECK(is_below(&parameter, buffer));
    return parameter.words[8];
}

int main(void) { CHECK(last((struct large){.words[8] = 7}) == 7); }
