// Options and attributes that say where definitions lie.
// flags: -falign-functions=128 -fno-delete-null-pointer-checks -fno-pie -no-pie -Wl,--defsym=vectors=0 -ffile-prefix-map=placement=moved
#include "../support/check.h"
#define ROW __attribute__((used, no_reorder, section("rows")))

extern const long second[3];
const long *refers_ahead(void) { return second; }
ROW const long first[3] = {1};
ROW const long second[3] = {2};
extern const long __start_rows[], __stop_rows[];

extern int vectors[];
__attribute__((noipa)) static int has_vectors(void) { return vectors ? 1 : 0; }

// Nothing may be concluded from this body.
// look: -O2
// in: main
// has: call ...@marker
__attribute__((noipa)) static void marker(void) {}

__attribute__((optimize("align-functions=1024"))) static void own_alignment(void) {}

int main(void) {
    CHECK(OPAQUE((unsigned long)own_alignment) % 1024 == 0);
    CHECK(__start_rows[0] == 1);
#ifndef __x86_64__
    CHECK(__stop_rows - __start_rows == 6);
#endif
    CHECK(OPAQUE((unsigned long)refers_ahead) % 128 == 0 && OPAQUE((unsigned long)has_vectors) % 128 == 0);
    CHECK(!has_vectors());
    CHECK(__builtin_strcmp(__builtin_FILE(), __FILE__) == 0 && __builtin_strstr(__FILE__, "moved"));
    marker();
}
