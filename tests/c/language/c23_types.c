// C23's rules for tags, enumerators, constexpr and the storage of compound literals.
// flags: -std=gnu23 -Wall -Werror
#include "../support/check.h"
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

static_assert(__STDC_VERSION__ == 202311L && __STDC_VERSION_STDDEF_H__ == 202311L && __has_c_attribute(nodiscard) == 202311L);
HAS_TYPE(u8"a"[0], unsigned char);
atomic_char8_t letter;

#define LIST(T) struct list_##T { T value; struct list_##T *next; union { char flag; }; }
LIST(int) first;
LIST(int) second;
enum side { LEFT, RIGHT };
enum side { RIGHT = 1, LEFT = 0 } side;

enum wide { SMALL, LARGE = 1l << 40 };
HAS_TYPE(SMALL, enum wide);

constexpr int *nowhere = nullptr;
HAS_TYPE(&nowhere, int *const *);

// The two pointers have compatible types, and so may alias.
[[gnu::noipa]] static int overwrite(struct list_int *outer, void *same) {
    LIST(int) *inner = same;
    outer->value = 1;
    inner->value = 2;
    return outer->value;
}

static int *counter(void) { return &(static thread_local int){5}; }

int main(void) {
    {
        LIST(int) copy = first;
        copy.next = &second;
        first = side ? first : copy;
    }
    {
        struct list_int { long other; } different;
        static_assert(_Generic(&first, typeof(different) *: 0, default: 1));
    }
    { struct rows { int (*row)[]; } open [[maybe_unused]]; }
    { struct rows { int (*row)[3]; } known; static_assert(sizeof *known.row == 3 * sizeof(int)); }
    CHECK(first.next == &second && overwrite(&first, &first) == 2 && ++*counter() == 6 && *counter() == 6);
    for (static int round = 0; round < (constexpr int){2}; round++) {
        char sized[(constexpr int){2}] = {1};
        CHECK(sized[round] == !round);
    }
    if (letter == sizeof(static int){0}) printf("%w32d %wf16u", (int32_t)1, (uint_fast16_t)1);
}
