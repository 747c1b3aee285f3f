// `__func__` and its kin name one array each, which the linker merges with no other.
#include "../support/check.h"

static const char *first(void) { return __func__; }

int main(void) {
    static const char *const again = __func__;
    CHECK(OPAQUE(again) == __func__ && sizeof __func__ == 5 && __func__[3] == 'n');
    CHECK(OPAQUE(again) != OPAQUE(&"main"[0]));
    CHECK(OPAQUE(again) != __FUNCTION__ && OPAQUE(again) != __PRETTY_FUNCTION__);
    CHECK(OPAQUE(first()) != OPAQUE(&"first"[0]) && first()[4] == 't');
}
