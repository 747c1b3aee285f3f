// NEON's types travel in vector registers, and its instructions take over their operands' work.
// targets: aarch64
// look: --target=aarch64-linux-gnu -O2 -S
// has: umlal2...v0.4s, v1.8h, v2.h[1]
// has: crc32cx
// look: --target=aarch64-linux-gnu -mcpu=cortex-a53+crc -E -dM
// has: __ARM_FEATURE_CRC32
#include <arm_acle.h>
#include <arm_neon.h>

#include "../support/check.h"

__attribute__((noinline)) uint32x4_t accumulate(uint32x4_t sum, uint16x8_t a, uint16x4_t b) {
    return vmlal_high_lane_u16(sum, a, b, 1);
}

__attribute__((target("+crc"))) uint32_t checksum(uint64_t data) { return __crc32cd(0, data); }

int main(void) {
    uint32x4_t sum = accumulate(vdupq_n_u32(1), (uint16x8_t){0, 0, 0, 0, 1, 2, 3, 4}, (uint16x4_t){0, 10});
    __asm__("add %0.4s, %0.4s, %0.4s" : "+w"(sum));
    CHECK(vaddvq_u32(sum) == 208 && checksum(0) == 0);
}
