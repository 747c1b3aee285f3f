// The copy of a large struct calls a local memcpy, which must not have been fitted to its visible calls.
#include "../support/check.h"

__attribute__((noinline)) static void *memcpy(void *to, const void *from, unsigned long size) {
    volatile char *place = to;
    for (const char *source = from; size; size--) *place++ = *source++;
    return to;
}

struct large {
    char bytes[100000];
} first, second;
char small[4], text[4] = "abc";

__attribute__((noinline)) void assign(struct large *to, struct large *from) { *to = *from; }

int main(void) {
    second.bytes[99999] = 7;
    memcpy(small, text, 4);
    assign(&first, &second);
    CHECK(first.bytes[99999] == 7 && small[2] == 'c');
}
