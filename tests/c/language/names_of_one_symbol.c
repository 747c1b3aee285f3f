// What one declaration promises does not hold for calls by another name of the same symbol,
// whichever is used first.
#include <error.h>
#include <stdlib.h>

#include "../support/check.h"

static void say_nothing(void) {}

// With optimization, glibc's header has a `noreturn` name for calls whose status is not zero.
void complain(int is_fatal) {
    if (is_fatal) error(1, 0, "fatal");
    error(0, 0, "only a warning");
}

int same_each_time(void) __asm__("rand") __attribute__((const));
int unchanged(void) __asm__("random") __attribute__((pure));
int changed(void) __asm__("random");

int first(void) { return same_each_time(); }
int differs(void) { return rand() != rand() && changed() != changed(); }
int last(void) { return unchanged(); }

int main(void) {
    error_print_progname = say_nothing;
    complain(OPAQUE(0));
    CHECK(error_message_count == 1);
    CHECK(differs());
}
