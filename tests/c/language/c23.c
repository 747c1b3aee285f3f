// The parts of C23 that current code uses.
// flags: -std=gnu2x
#include "../support/check.h"
#include <stddef.h>

enum Small : unsigned char { LAST = 255 };
static_assert(sizeof(enum Small) == 1 && sizeof LAST == 1);

constexpr int limit = 1'000 + 0b11;
int sized[limit];

[[nodiscard, gnu::noinline]] static bool is_null([[maybe_unused]] int, void *pointer) { return pointer == nullptr; }

static const unsigned char own_start[] = {
#embed "c23.c" limit(2) prefix(1, ) suffix(, 2)
};

#ifdef UNDEFINED
#error "not taken"
#elifndef UNDEFINED
alignas(32) thread_local int chosen = true;
#endif

int main() {
    auto inferred = 1.5f;
    HAS_TYPE(inferred, float);
    const int fixed = 1;
    typeof_unqual(fixed) changing = {};
    switch (++changing) {
    case 1: [[fallthrough]];
    case limit:
        int after_label = 2;
        CHECK(after_label == 2);
    default:
    }
    CHECK(is_null(0, NULL) && sizeof sized == 4012 && chosen && u8'a' == 97);
    CHECK(sizeof own_start == 4 && own_start[1] == '/' && own_start[3] == 2);
}
