// A byte of a union is padding only if it is so in every member. A long array takes a loop.
#include "../support/check.h"

struct padded { char tag; int value; };
static union { struct padded items[2000000]; char head[11]; } all;

int main(void) {
    const unsigned char *bytes = (unsigned char *)&all;
    __builtin_memset(&all, -1, sizeof all);
    __builtin_clear_padding(&all);
    for (unsigned long at = 0; at < sizeof all; at++)
        CHECK(bytes[at] == (at < sizeof all.head || at % 8 == 0 || at % 8 >= 4 ? 0xff : 0));
    return 0;
}
