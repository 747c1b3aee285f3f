// A stored return address is where execution goes on, but for SPARC, where it is the call's.
#include "../support/check.h"

int main(void) {
    char *stored = __builtin_return_address(0), *point = __builtin_extract_return_addr(stored);
#ifdef __sparc__
    CHECK(point == stored + 8);
#else
    CHECK(point == stored);
#endif
    CHECK(__builtin_frob_return_addr(point) == stored);
}
