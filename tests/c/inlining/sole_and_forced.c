// A local function's only call is inlined whatever its size; `always_inline` holds even at -O0.
// look: -O2 -finline-limit=0 -fopt-info-all
// has: inlined 'once' into 'main'...growth 0 (sole call)
// has: did not inline 'twice' into 'main', as it is too large
// lacks: function @once(
// look: -O0
// lacks: call @forced
// has: call @once
// look: -O2 -fno-inline
// lacks: call @forced
// has: call @once

#define MIX(x) ((((x) * 7 ^ (x) >> 3) * 9 ^ (x) >> 5) * 11 ^ (x) >> 7)

static unsigned once(unsigned x) { return MIX(x); }
static unsigned twice(unsigned x) { return MIX(x); }
static inline __attribute__((always_inline)) unsigned forced(unsigned x) { return MIX(x); }

volatile unsigned input = 12345;

int main(void) {
    unsigned expected = once(input);
    return twice(input) != expected || twice(input) != forced(input) || forced(input) != MIX(12345u);
}
