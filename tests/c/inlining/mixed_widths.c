// Scalar replacement splits unions, arrays, copies, fills and accesses of mixed width.
// look: -O2
// lacks: slot

#include <string.h>

union word { unsigned long all; unsigned half[2]; unsigned char byte[8]; double real; };
struct odd { char tag[3]; short count; void *next; };

__attribute__((noinline)) unsigned long patch(unsigned long bits) {
    union word w = {bits};
    w.byte[1] = 0xaa;
    w.half[1] += 1;
    return w.all;
}

__attribute__((noinline)) unsigned long bits_of(double real) {
    union word w;
    w.real = real;
    return w.all;
}

__attribute__((noinline)) int copied(int fill, const struct odd *source) {
    struct odd a, b;
    memset(&a, fill, sizeof a);
    memcpy(a.tag, source->tag, 3);
    b = a;
    memmove(b.tag, b.tag + 1, 2);
    return b.tag[0] + b.tag[1] + b.tag[2] + b.count;
}

const struct odd sample = {{1, 2, 4}};

int main(void) {
    unsigned long patched = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 0x11aa111122222223 : 0x111111122222aa22;
    return patch(0x1111111122222222) != patched || bits_of(1.0) != 0x3ff0000000000000
        || copied(1, &sample) != 2 + 4 + 4 + 0x101;
}
