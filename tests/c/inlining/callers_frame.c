// targets: x86_64 aarch64
// A function that looks at its caller's frame needs that frame, even if it ignores the argument that
// keeps it there; and two calls of one that gives its return address are not the same.
#define APART __attribute__((noinline))

APART static void *grandparent(char *ignored) { return __builtin_return_address(1); }
APART static void *through_a_frame(void) { return grandparent(__builtin_alloca(4)); }
APART static void *parent(void) { return __builtin_return_address(0); }

static void *(*volatile probes[])(void) = {through_a_frame, parent};
static volatile int count = 2;

int main(void) {
    void *seen[2];
    for (int i = 0; i < count; i++) seen[i] = probes[i]();
    return seen[0] != seen[1] || parent() == parent();
}
