// A resolver chooses the best copy that the processor can run. The copies share their static locals.
// targets: x86_64
// look: -O2 -S
// has: .type...scale, ...gnu_indirect_function
// has: .weak...scale.resolver
// has: scale.arch_x86_64_v3:
// has: scale.sse4_2:
// has: scale.default:
// has: %ymm
// lacks: .weak...hidden.resolver
#include "../support/check.h"

__attribute__((target_clones("sse4.2,arch=x86-64-v3", "default", "avx2"))) void scale(int *restrict to, int *from);

void scale(int *restrict to, int *from) {
    for (int i = 0; i < 64; i++) to[i] = from[i] * 3;
}

__attribute__((target_clones("default", "popcnt", "arch=core2", "arch=slm"))) static int hidden(int n) {
    static int calls;
    return n ? hidden(n - 1) + 1 : calls++;
}

void *resolver(void) __asm__("scale.resolver");
void by_level(void) __asm__("scale.arch_x86_64_v3"), by_feature(void) __asm__("scale.sse4_2");

int main(void) {
    int from[64] = {[63] = 5}, to[64], (*pointer)(int) = OPAQUE(&hidden);
    scale(to, from);
    CHECK(to[63] == 15 && hidden(3) == 3 && pointer(0) == 1);
    if (__builtin_cpu_supports("x86-64-v3")) CHECK(resolver() == by_level);
    else if (__builtin_cpu_supports("sse4.2") && !__builtin_cpu_supports("avx2")) CHECK(resolver() == by_feature);
}
