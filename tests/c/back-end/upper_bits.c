// Extensions that are left out because of what a register holds, and those that must come back
// because an instruction leaves less than was foreseen.
#include <stdint.h>

#define APART __attribute__((noipa))

// AArch64 rotates a narrow value by repeating it across the register.
APART uint64_t rotated_byte(const uint8_t *p, int count) {
    return (uint8_t)(*p << (count & 7) | *p >> (-count & 7));
}

APART uint64_t swapped_half(const uint16_t *p) { return __builtin_bswap16(*p); }

// The index arrives with other bits above it, and is extended before the loop.
APART uint64_t chase(const uint8_t *next, uint64_t start, int steps) {
    uint64_t sum = 0;
    for (uint8_t at = start; steps-- > 0; at = next[at])
        sum += at;
    return sum;
}

// The signs of two loads meet in one register.
APART int64_t either(const int8_t *bytes, const int16_t *halves, int which) {
    int32_t narrow;
    if (which) {
        narrow = *(const volatile int8_t *)bytes;
    } else {
        narrow = *(const volatile int16_t *)halves;
    }
    return narrow;
}

APART int64_t remainder_of(int32_t a, int32_t b) { return a % b; }

APART uint64_t unsigned_sign(const int8_t *p) { return (uint32_t)*p; }

int main(void) {
    static const uint8_t next[] = {2, 0, 3, 1}, pattern = 0x96;
    static const uint16_t half = 0x12f0;
    static const int8_t minus_three = -3;
    static const int16_t minus_thousand = -1000;
    return rotated_byte(&pattern, 3) != 0xb4 || swapped_half(&half) != 0xf012 ||
           chase(next, 0xabcdef0123456702, 3) != 6 || either(&minus_three, &minus_thousand, 1) != -3 ||
           either(&minus_three, &minus_thousand, 0) != -1000 || remainder_of(-7, 4) != -3 ||
           unsigned_sign(&minus_three) != 0xfffffffd;
}
