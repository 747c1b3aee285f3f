// `scalar_storage_order` fixes the order of a struct's bytes and bits on every target.
#include <stddef.h>
#include <string.h>

#include "../support/check.h"

#define MEMBERS { unsigned version : 4, length : 12; short port[2]; float ratio; } __attribute__((packed))
#define VALUES { 4, 0x123, { 0x0506, -2 }, 1.0f }

struct __attribute__((scalar_storage_order("big-endian"))) network MEMBERS;
#pragma scalar_storage_order little-endian
struct disk MEMBERS;
#pragma scalar_storage_order default

#define TEST(type, bytes)                                                                      \
    do {                                                                                       \
        static type fixed = VALUES;                                                            \
        type local = VALUES, built;                                                            \
        built.version = OPAQUE(4), built.length = 0x122, built.length++;                       \
        built.port[OPAQUE(0)] = 0x0506, built.port[1] = -2, built.ratio = 2, built.ratio /= 2; \
        CHECK(!memcmp(&fixed, bytes, 10) && !memcmp(&local, bytes, 10));                       \
        CHECK(!memcmp(&built, bytes, 10) && offsetof(type, ratio) == 6);                       \
        CHECK(fixed.version == 4 && fixed.length == 0x123 && fixed.port[1] == -2);             \
        CHECK(fixed.ratio == 1);                                                               \
    } while (0)

int main(void) {
    TEST(struct network, "\x41\x23\x05\x06\xff\xfe\x3f\x80\0\0");
    TEST(struct disk, "\x34\x12\x06\x05\xfe\xff\0\0\x80\x3f");
}
