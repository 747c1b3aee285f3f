// Conditional inclusion, and which files are read how often.
// flags: -Isupport/first -Isupport/second -DGIVEN=4 -DREMOVED -UREMOVED
#include "../support/check.h"

#if -1 < 0u || !(1 || 1 / 0) || (0 && 1 / 0) || UNKNOWN || defined REMOVED || (1 ? -1 : 0u) < 0
#error "false conditions"
#elif GIVEN << 60 < 0 || 'a' != 97 || -7 / 2 != -3 || 0xffffffffffffffff < 0 || -1 >> 63 != -1
#error "arithmetic in intmax_t"
#elif __has_include("missing.h") || !__has_include(<layered.h>) || !__has_attribute(__packed__)
#error "feature tests"
#elif defined(GIVEN)
enum { TAKEN = 1 };
#elif 1 / 0
#endif

#if 0
An apostrophe doesn't matter here, "nor /* this"
#bad directive
/*
#endif
*/
#if 1
#else
#endif
#endif

#define HEADER <layered.h>
#include HEADER

int main(void) {
    int guarded = 0, once = 0, partly = 0;
#include "support/guarded.h"
#include "support/guarded.h"
#undef GUARDED_H
#include "support/guarded.h"
#include "support/once.h"
#include "support/first/../once.h"
#include "support/partly_guarded.h"
#include "support/partly_guarded.h"
    CHECK(TAKEN && guarded == 2 && once == 1 && partly == 12 && FIRST_LAYER + SECOND_LAYER == 3);
}
