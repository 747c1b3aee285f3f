// An overridden initializer is not evaluated, and a struct's value is overridden as a whole.
// flags: -w
#include "../support/check.h"

struct Pair { int x, y; };
union Either { struct Pair pair; struct { int low, high; } halves; };

static int calls;
static int next(void) { return ++calls; }

static const struct { struct Pair pair; } kept = {.pair = (struct Pair){1, 2}, .pair.y = 3};

int main(void) {
    struct Pair both = OPAQUE(((struct Pair){1, 2}));
    struct { struct Pair pair; int z; } part = {.pair = both, .z = 5, .pair.y = 3};
    CHECK(part.pair.x == 0 && part.pair.y == 3 && part.z == 5);
    CHECK(kept.pair.x == 1 && kept.pair.y == 3);

    struct Pair row[3] = {[0 ... 2] = both, [1].x = 9};
    CHECK(row[0].y == 2 && row[1].x == 9 && row[1].y == 0 && row[2].x == 1);

    int numbers[3] = {[0] = next(), [1 ... 2] = next(), [0 ... 2] = 7};
    CHECK(calls == 0 && numbers[2] == 7);
    struct Pair backwards = {.y = next(), .x = next()};
    CHECK(backwards.x == 1 && backwards.y == 2);

    struct Pair repeated[2] = {[0 ... 1] = {next(), next()}, [0].x = 9};
    CHECK(repeated[0].y == 3 && repeated[1].x == 4 && repeated[1].y == 3);

    static union Either mixed[3] = {[1].halves.low = 4, [2].pair.x = 5, [0 ... 2].pair.y = 6};
    CHECK(mixed[1].pair.x == 0 && mixed[2].pair.x == 5 && mixed[1].pair.y == 6);

    struct { char text[6]; } word = {.text = "stone", .text[2] = 'a'};
    CHECK(word.text[1] == 't' && word.text[2] == 'a' && word.text[3] == 'n');

    static struct { int count; char text[]; } cut = {.text = "abcdefgh", .text = "x"};
    static struct { int count, all[]; } anew = {.all = {1, 2, 3, 4}, .all = {[2] = 5}};
    static struct { int count; struct Pair all[]; } begun = {.all[2].x = 1, .all = {}};
    CHECK(__builtin_object_size(&cut, 0) == 6 && __builtin_object_size(&anew, 0) == 16);
    CHECK(anew.all[0] == 0 && anew.all[2] == 5);
    CHECK(__builtin_object_size(&begun, 0) == 28 && begun.all[2].x == 1);
}
