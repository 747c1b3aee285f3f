// __builtin_has_attribute looks at a declaration and at its type, and evaluates nothing.
#include "../support/check.h"

#define HAS(...) _Static_assert(__builtin_has_attribute(__VA_ARGS__), #__VA_ARGS__)
#define LACKS(...) _Static_assert(!__builtin_has_attribute(__VA_ARGS__), #__VA_ARGS__)

__attribute__((noreturn, cold, nonnull, format(printf, 1, 2))) void fail(const char *, ...);
__attribute__((section("table"), aligned(32), weak)) int entry;
typedef int loose __attribute__((may_alias, aligned(2)));
struct __attribute__((packed)) wire { char name[4] __attribute__((nonstring)), text[4]; int size; } wire;

HAS(fail, noreturn);
HAS(fail, __nonnull__);
HAS(fail, format(printf, 1, 2));
LACKS(fail, format(printf, 1, 0));
LACKS(fail, const);
LACKS(fail, hot);
HAS(entry, section);
HAS(entry, aligned(32));
LACKS(entry, aligned(16));
LACKS(entry, section("other"));
HAS(loose, may_alias);
HAS(loose, aligned(2));
LACKS(int, aligned);
HAS(struct wire, packed);
HAS(wire.size, packed);
HAS(wire.name, nonstring);
LACKS(wire.text, nonstring);

int main(void) {
    int count = 0, spare __attribute__((unused));
    HAS(spare, unused);
    CHECK(!__builtin_has_attribute(count++, unused) && count == 0);
}
