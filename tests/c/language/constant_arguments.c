// A constant reaches a local function through any depth of calls, and only if every call agrees.
// look: -O2
// in: deepest
// lacks: udiv
// in: ping
// lacks: udiv
// in: halving
// has: udiv
// in: disputed
// has: udiv
// in: shared
// has: udiv
#include "../support/check.h"

#define LOCAL __attribute__((noinline)) static unsigned

LOCAL deepest(unsigned x, unsigned by) { return x / by; }
LOCAL deeper(unsigned x, unsigned char by) { return deepest(x, 2 * by + 2); }
LOCAL deep(unsigned x, int by) { return deeper(x, by) + deepest(x, by * 3 - 1); }

LOCAL pong(unsigned x, unsigned by);
LOCAL ping(unsigned x, unsigned by) { return x ? pong(x / by, by + 1) ^ x : 0; }
LOCAL pong(unsigned x, unsigned by) { return ping(x, by - 1) + 1; }

LOCAL halving(unsigned x, unsigned by) { return by ? halving(x, by / 2) ^ x / by : 0; }

LOCAL disputed(unsigned x, unsigned by) { return x / by; }
LOCAL late(unsigned x, unsigned by) { return disputed(x, by + 1); }

LOCAL shared(unsigned x, unsigned by) { return x / by; }
LOCAL addressed(unsigned x, unsigned by) { return shared(x, by); }

int main(void) {
    unsigned x = OPAQUE(64);
    CHECK(deep(x, 3) == 16);
    CHECK(ping(x, 16) == 70);
    CHECK(halving(x, 4) == 112);
    CHECK(disputed(x, 4) == 16 && late(x, 4) == 12);
    CHECK(addressed(x, 2) == 32 && OPAQUE(&addressed)(x, 8) == 8);
}
