// <cpuid.h> reports what every x86-64 processor has, and no leaf that it lacks.
// targets: x86_64
#include "../support/check.h"
#include <cpuid.h>

int main(void) {
    unsigned eax, ebx, ecx, edx;
    CHECK(__get_cpuid(1, &eax, &ebx, &ecx, &edx) && (edx & bit_SSE2));
    int words[4];
    __cpuidex(words, 1, 0);
    CHECK(words[3] & bit_SSE2);
    CHECK(!__get_cpuid(__get_cpuid_max(0, 0) + 1, &eax, &ebx, &ecx, &edx));
}
