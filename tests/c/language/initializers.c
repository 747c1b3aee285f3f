// Each initializer means the same for a static object and for an automatic one.
// flags: -w
#include "../support/check.h"
#include <string.h>
#include <wchar.h>

struct Point { int x, y; };
struct Shape { struct Point corners[2]; char name[4]; union { int whole; char bytes[4]; }; };
struct Bits { int a : 3, : 5; unsigned b : 9; long c : 40; };
typedef int Eight[8];
typedef int Grid[3][3];

static void __attribute__((noinline)) dirty_stack(void) {
    volatile char junk[4096];
    for (int i = 0; i < 4096; i++) junk[i] = -1;
}

#define CASE(name, type, condition, ...) \
    static void __attribute__((noinline)) name(void) { \
        { static type v = __VA_ARGS__; CHECK(condition); } \
        { type v = __VA_ARGS__; CHECK(condition); } \
    }

CASE(elided, struct Shape, v.corners[1].x == 3 && v.corners[1].y == 4 && !strcmp(v.name, "ab") && !v.whole, {1, 2, 3, 4, "ab"})
CASE(continued, struct Shape, v.corners[1].y == 7 && v.name[0] == 8 && !v.corners[1].x, {.corners[1].y = 7, 8})
CASE(braces_reset, struct Shape, !v.corners[0].x && v.corners[0].y == 2, {.corners[0].x = 1, .corners[0] = {.y = 2}})
CASE(members_merge, struct Shape, v.corners[0].x == 1 && v.corners[0].y == 2, {.corners[0].x = 1, .corners[0].y = 2})
CASE(union_switches, struct Shape, !v.bytes[0] && v.bytes[1] == 5, {.whole = -1, .bytes[1] = 5})
CASE(string_patched, struct Shape, !memcmp(v.name, "aXcd", 4), {.name = "abcd", .name[1] = 'X'})
CASE(ranges, Eight, v[0] == 0 && v[1] == 7 && v[3] == 9 && v[5] == 7 && v[6] == 8, {[1 ... 5] = 7, 8, [3] = 9})
CASE(nested_ranges, Grid, v[1][0] == 0 && v[1][2] == 4 && v[2][1] == 4 && v[0][1] == 0, {[1 ... 2][1 ... 2] = 4})
CASE(range_resets, Grid, v[2][0] == 1 && v[2][2] == 0, {[2][2] = 5, [0 ... 2] = {1}})
CASE(after_range, Grid, v[0][0] == 1 && v[1][0] == 1 && v[0][1] == 0 && v[1][1] == 2, {[0 ... 1][0] = 1, 2})
CASE(bit_fields, struct Bits, v.a == -3 && v.b == 511 && v.c == -2, {5, -1, -2})
CASE(empty, struct Shape, !v.corners[1].y && !v.whole, {})
CASE(scalar, double, v == 2, {2})
CASE(old_syntax, struct Point, v.x == 1 && v.y == 2, {y: 2, x: 1})

int table[] = {[9] = 1, [2] = 3};
char text[] = {"four"};
wchar_t wide[] = L"é" "x";
struct Flexible { int count; short items[]; } flexible = {3, {4, 5, 6}};
int after_flexible = 9;
struct Shape shape;
void *addresses[] = {&shape.corners[1].y, table + 3, &table[5] - 1, (char *)&shape + 1, "text" + 1, dirty_stack};
long distance = (char *)&shape.name - (char *)&shape;
int *literal = (int[]){1, 2, 3};
struct Point copied = (struct Point){8, 9};
static const int limit = 6;
int from_const = limit * 2;
char sparse[1 << 24] = {[10000000] = 1};

int main(void) {
    void (*cases[])(void) = {elided, continued, braces_reset, members_merge, union_switches, string_patched,
                             ranges, nested_ranges, range_resets, after_range, bit_fields, empty, scalar, old_syntax};
    for (unsigned i = 0; i < sizeof cases / sizeof *cases; i++) dirty_stack(), cases[i]();

    CHECK(sizeof table == 40 && sizeof text == 5 && sizeof wide == 3 * sizeof(wchar_t) && wide[0] == 0xe9);
    CHECK(flexible.items[2] == 6 && after_flexible == 9);
    CHECK(addresses[0] == &shape.corners[1].y && addresses[1] == &table[3] && addresses[2] == &table[4]);
    CHECK(*(char *)addresses[4] == 'e' && distance == 16 && literal[2] == 3 && copied.y == 9 && from_const == 12);
    CHECK(OPAQUE(&sparse[0])[10000000] == 1);

    int evaluations = 0;
    Eight once = {[0 ... 7] = ++evaluations};
    CHECK(evaluations == 1 && once[7] == 1);

    struct Point point = {1, 2};
    struct Shape from_values = {point, {point.y}};
    CHECK(from_values.corners[0].y == 2 && from_values.corners[1].x == 2);
    point = (struct Point){point.y, point.x};
    CHECK(point.x == 2 && point.y == 1);

    for (int round = 0; round < 2; round++) {
        int large[20] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18};
        CHECK(large[OPAQUE(17)]++ == 18 && large[OPAQUE(19)]++ == 0);
    }
}
