// GNU's structs and unions with members of variable size are laid out like their constant twins.
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "../support/check.h"

#define MIXED(n) struct { char head; short row[n]; unsigned low : 3, high : 7; double tail; char end[n][3]; }
#define PACKED(n) struct __attribute__((packed)) { char name[n]; long id; }
#define EITHER(n) union { long word; char text[n]; int cells[(n) / 2]; }

static void layout(int five) {
    typedef MIXED(five) mixed;
    typedef MIXED(5) twin;
    typedef PACKED(five) packed;
    five++;
    CHECK(sizeof(mixed) == sizeof(twin) && _Alignof(mixed) == _Alignof(twin));
    CHECK(offsetof(mixed, tail) == offsetof(twin, tail));
    CHECK(offsetof(mixed, end[2][1]) == offsetof(twin, end[2][1]));
    CHECK(sizeof(packed) == 13 && offsetof(packed, id) == 5);
    CHECK(sizeof(EITHER(five)) == 16 && sizeof(EITHER(five - 5)) == 8);

    packed list[3];
    for (int i = 0; i < 3; i++) {
        memset(list[i].name, 'a' + i, 5);
        list[i].id = 1000 + i;
    }
    CHECK((list + 1)->id == 1001 && list[2].name[4] == 'c' && &list[2] - list == 2);
}

static void copies(int n) {
    struct outer { MIXED(n) inner; int last; } a = {}, b, c;
    CHECK(a.last == 0 && a.inner.row[n - 1] == 0);
    a.inner.low = 5, a.inner.high = 100, a.inner.tail = 2.5, a.last = 9;
    b = a;
    a.last = 10;
    c = ({ struct outer local; local = b; local.inner.high++; local; });
    CHECK(b.last == 9 && c.inner.low == 5 && c.inner.high == 101 && c.inner.tail == 2.5);
    CHECK((n > 1 ? a : b).last == 10);
}

static int last_letters(int n, ...) {
    struct word { char letters[n]; };
    va_list list;
    va_start(list, n);
    int sum = va_arg(list, struct word).letters[n - 1];
    sum += va_arg(list, struct word).letters[n - 1];
    va_end(list);
    return sum;
}

// The copies that are passed are freed after each call.
static void arguments(int n) {
    struct { char letters[n]; } word;
    word.letters[n - 1] = 21;
    for (int i = 0; i < 20000; i++)
        CHECK(last_letters(n, word, word) == 42);
}

static int corner(int n; int grid[n][n], int n) { return grid[n - 1][n - 1]; }

static void alloca_outlives_an_array(int n) {
    char *kept;
    {
        char scratch[n];
        kept = __builtin_alloca(n);
        memset(scratch, 1, n);
        memcpy(kept, scratch, n);
    }
    char *later = memset(__builtin_alloca(4 * n), 2, 4 * n);
    CHECK(*OPAQUE(later) == 2 && *OPAQUE(kept) == 1);
}

int main(void) {
    layout(OPAQUE(5));
    copies(OPAQUE(7));
    arguments(OPAQUE(999));
    alloca_outlives_an_array(OPAQUE(48));
    CHECK(corner((int[2][2]){ { 1, 2 }, { 3, 4 } }, 2) == 4);
}
