// What bounds a struct's last array: its length, by -fstrict-flex-arrays= or the attribute, or its counter.
// flags: -fstrict-flex-arrays=1
#include "../support/check.h"

#define LEFT(p) __builtin_dynamic_object_size(p, 1)
#define UNKNOWN (-1ul)

struct four { int n; char text[4]; };
struct one { int n; char text[1]; };
struct loose { int n; char text[4] __attribute__((strict_flex_array(0))); };
struct tighter { int n; char text[1] __attribute__((strict_flex_array(2))); };
struct strict { int n; char text[0] __attribute__((strict_flex_array(3))); };

struct counted { short count; int items[] __attribute__((counted_by(count))); };
struct nested {
    union { unsigned count : 5; char other; };
    struct { long spare; long items[] __attribute__((counted_by(count))); };
};
struct pointing { short *items __attribute__((counted_by(count))); unsigned long count; };

int main(void) {
    static long room[32];
    void *memory = OPAQUE((void *)room);
    struct counted *counted = memory;
    counted->count = OPAQUE(5);
    CHECK(__builtin_object_size(counted->items, 1) == UNKNOWN);
#ifdef __OPTIMIZE__
    CHECK(LEFT(((struct four *)memory)->text) == 4 && LEFT(((struct one *)memory)->text) == UNKNOWN);
    CHECK(LEFT(((struct loose *)memory)->text) == UNKNOWN && LEFT(((struct tighter *)memory)->text) == 1);
    CHECK(LEFT(((struct strict *)memory)->text) == 0);

    CHECK(LEFT(counted->items) == 20 && LEFT(&counted->items[3]) == 8 && LEFT(&counted->items[6]) == 0);
    CHECK(__builtin_dynamic_object_size(counted->items + 1, 0) == 16);
    counted->count = OPAQUE(-1);
    CHECK(LEFT(counted->items) == 0);
    struct nested *nested = OPAQUE(memory);
    nested->count = OPAQUE(3);
    CHECK(LEFT(nested->items) == 24);
    struct pointing pointing = {OPAQUE(memory), OPAQUE(7)};
    CHECK(LEFT(pointing.items) == 14);
#endif
}
