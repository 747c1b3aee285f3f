// SPARC gives an empty struct a slot among the registers, and none on the stack, as gcc does.
// look: --target=sparc64-linux-gnu -O2 -S
// has: in_registers:
// then: mov...%o1, %o0
// has: on_stack:
// then: ldx...[%sp+2223]

struct empty {};

__attribute__((noinline)) long in_registers(struct empty e, long y) { return y; }

__attribute__((noinline)) long on_stack(long a, long b, long c, long d, long e, long f, struct empty g, long y) {
    return y;
}

int main(void) {
    struct empty none;
    return in_registers(none, 3) != 3 || on_stack(1, 2, 3, 4, 5, 6, none, 8) != 8;
}
