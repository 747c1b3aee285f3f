/* Runs each test on seeded operands, and prints a hash of its results, its floating-point exceptions and the memory it may touch. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { ROUNDS = 200, REACH = 128 };

extern const struct test {
    const char *name;
    void (*call)(void);
} tests[];

static _Alignas(64) unsigned char space[2 * REACH];
unsigned char *memory = space + REACH;
static uint64_t state, hash;
static unsigned char last_operand[64];

/* The flags of C's five exceptions; it clears them. */
static unsigned take_flags(void) {
#ifdef __aarch64__
    unsigned status = __builtin_aarch64_get_fpsr();
    __builtin_aarch64_set_fpsr(0);
    return status & 0x1f;
#else
    unsigned status = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(status & ~0x3f);
    return status & 0x3d;
#endif
}

static uint64_t next(void) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (state ^ state >> 29) * 0xbf58476d1ce4e5b9u >> 7 ^ state << 25;
}

static uint64_t float_bits(size_t size) {
    static const double special[] = {0.0, -0.0, 0.5, -1.5, 2.5, 3e9, -3e9, 1e19, 1e-40, 1 / 0.0, -1 / 0.0, __builtin_nan("")};
    double number = next() % 4 ? (int16_t)next() / 16.0 : special[next() % (sizeof special / sizeof *special)];
    float single = number;
    uint64_t bits = 0;
    memcpy(&bits, size == 4 ? (void *)&single : &number, size == 4 ? 4 : 8);
    return bits;
}

/* Lanes of some width, all of one style: random bits alone would seldom saturate or be equal. */
void anything(void *operand, size_t size) {
    size_t width = 1 << next() % 4, style = next() % 6;
    if (style == 3) width = 4 << next() % 2;
    for (size_t at = 0; at < size; at += width) {
        uint64_t sign = 1ull << (8 * width - 1), lane = next();
        uint64_t edges[] = {0, 1, -1, sign, sign - 1, sign + 1, sign / 2};
        if (style == 1) lane = edges[lane % 7];
        if (style == 2) lane = lane % 80 - 10;
        if (style == 3) lane = float_bits(width);
        if (style == 4 && next() % 4) memcpy(&lane, last_operand + at % 64, width);
        memcpy((char *)operand + at, &lane, width < size - at ? width : size - at);
    }
    memcpy(last_operand, operand, size < 64 ? size : 64);
    take_flags();
}

void nonzero(void *operand, size_t size) {
    anything(operand, size);
    ((char *)operand)[next() % size] |= 4;
}

void indices_of_4_bytes(int32_t *operand, size_t size) {
    for (size_t lane = 0; lane < size / 4; lane++) operand[lane] = next() % 24 - 12;
}

void indices_of_8_bytes(int64_t *operand, size_t size) {
    for (size_t lane = 0; lane < size / 8; lane++) operand[lane] = next() % 24 - 12;
}

void record(unsigned char *result, size_t size, int float_bytes) {
    hash = hash * 31 + take_flags();
    for (size_t at = 0; float_bytes && at < size; at += float_bytes) {
        union { float single; double wide; } lane;
        memcpy(&lane, result + at, float_bytes);
        if (float_bytes == 4 ? lane.single != lane.single : lane.wide != lane.wide) memset(result + at, -1, float_bytes);
    }
    for (size_t at = 0; at < size; at++) hash = (hash ^ result[at]) * 0x100000001b3u;
    take_flags();
}

int main(void) {
    for (const struct test *test = tests; test->name; test++) {
        state = hash = 1;
        memset(last_operand, 0, sizeof last_operand);
        for (size_t at = 0; at < sizeof space; at++) space[at] = next();
        for (int round = 0; round < ROUNDS; round++) {
            anything(memory, 64);
            test->call();
            /* Some intrinsics store what differs from run to run. */
            if (!strstr(test->name, "_step") && !strstr(test->name, "rdtscp")) record(memory - 8, 80, 0);
        }
        printf("%s %016llx\n", test->name, (unsigned long long)hash);
    }
}
