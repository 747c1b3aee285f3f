/* Loops as people write them, for the vectorizer. Without arguments the program lists them; with a
   name it runs that one on arrays that fit the cache, and prints a hash of the results. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KERNEL __attribute__((noinline))

KERNEL void saxpy(float *y, const float *x, float a, int n) {
    for (int i = 0; i < n; i++) y[i] += a * x[i];
}

KERNEL void stencil(double *out, const double *in, int n) {
    for (int i = 1; i < n - 1; i++) out[i] = 0.25 * in[i - 1] + 0.5 * in[i] + 0.25 * in[i + 1];
}

KERNEL void matrix_product(float *c, const float *a, const float *b, int n) {
    for (int i = 0; i < n; i++)
        for (int k = 0; k < n; k++)
            for (int j = 0; j < n; j++) c[i * n + j] += a[i * n + k] * b[k * n + j];
}

KERNEL void complex_product(float *restrict z, const float *x, const float *y, size_t n) {
    for (size_t i = 0; i < n; i++) {
        z[2 * i] = x[2 * i] * y[2 * i] - x[2 * i + 1] * y[2 * i + 1];
        z[2 * i + 1] = x[2 * i] * y[2 * i + 1] + x[2 * i + 1] * y[2 * i];
    }
}

KERNEL int64_t sum(const int32_t *a, size_t n) {
    int64_t total = 0;
    for (size_t i = 0; i < n; i++) total += a[i];
    return total;
}

KERNEL int maximum(const int *a, int n) {
    int best = a[0];
    for (int i = 1; i < n; i++)
        if (a[i] > best) best = a[i];
    return best;
}

KERNEL uint32_t dot_product(const int16_t *a, const int16_t *b, int n) {
    uint32_t total = 0;
    for (int i = 0; i < n; i++) total += a[i] * b[i];
    return total;
}

KERNEL int distance(const uint8_t *a, const uint8_t *b, int n) {
    int total = 0;
    for (int i = 0; i < n; i++) total += abs(a[i] - b[i]);
    return total;
}

KERNEL unsigned count_lines(const char *text, const char *end) {
    unsigned lines = 0;
    while (text < end) lines += *text++ == '\n';
    return lines;
}

KERNEL void upper_case(char *out, const char *in, unsigned n) {
    for (unsigned i = 0; i < n; i++) out[i] = in[i] >= 'a' && in[i] <= 'z' ? in[i] - 32 : in[i];
}

KERNEL void average(uint8_t *out, const uint8_t *a, const uint8_t *b, int n) {
    for (int i = 0; i < n; i++) out[i] = (a[i] + b[i] + 1) >> 1;
}

KERNEL void blend(uint8_t *out, const uint8_t *a, const uint8_t *b, uint8_t alpha, int n) {
    for (int i = 0; i < n; i++) out[i] = (a[i] * alpha + b[i] * (255 - alpha)) / 255;
}

KERNEL void gray(uint8_t *out, const uint8_t *rgba, int n) {
    for (int i = 0; i < n; i++)
        out[i] = (77 * rgba[4 * i] + 150 * rgba[4 * i + 1] + 29 * rgba[4 * i + 2]) >> 8;
}

KERNEL void mix(int16_t *out, const int16_t *a, const int16_t *b, int n) {
    for (int i = 0; i < n; i++) {
        int both = a[i] + b[i];
        out[i] = both > 32767 ? 32767 : both < -32768 ? -32768 : both;
    }
}

KERNEL void to_floats(float *out, const int16_t *in, int n) {
    for (int i = 0; i < n; i++) out[i] = in[i] * (1.0f / 32768);
}

KERNEL void scramble(uint32_t *words, int n) {
    for (int i = 0; i < n; i++) {
        uint32_t x = words[i];
        x ^= x << 13;
        x ^= x >> 17;
        words[i] = x ^ x << 5;
    }
}

enum { BYTES = 8192 };
static void *out, *a, *b, *x, *y, *wide;
static uint64_t hash;
static volatile int length = 1003, side = 40;

#define EACH(RUN)                                                    \
    RUN(saxpy, 1000, saxpy(out, x, 0.5f, n))                         \
    RUN(stencil, 300, stencil(out, wide, n))                         \
    RUN(matrix_product, 10, matrix_product(out, x, y, side))         \
    RUN(complex_product, 200, complex_product(out, x, y, n))         \
    RUN(sum, 600, hash += sum(a, n))                                 \
    RUN(maximum, 600, hash += maximum(a, n))                         \
    RUN(dot_product, 1500, hash += dot_product(a, b, n))             \
    RUN(distance, 2500, hash += distance(a, b, n))                   \
    RUN(count_lines, 800, hash += count_lines(a, (char *)a + n))     \
    RUN(upper_case, 2000, upper_case(out, a, n))                     \
    RUN(average, 3000, average(out, a, b, n))                        \
    RUN(blend, 400, blend(out, a, b, side, n))                       \
    RUN(gray, 300, gray(out, a, n))                                  \
    RUN(mix, 400, mix(out, a, b, n))                                 \
    RUN(to_floats, 800, to_floats(out, a, n))                        \
    RUN(scramble, 400, scramble(a, n))

#define LIST(name, thousands, call) puts(#name);
#define REPEAT(name, thousands, call) \
    if (strcmp(argv[1], #name) == 0)  \
        for (int round = 0, n; n = length, round < 1000 * thousands; round++) call;

int main(int argc, char **argv) {
    if (argc < 2) {
        EACH(LIST)
        return 0;
    }
    void **arrays[] = {&out, &a, &b, &x, &y, &wide};
    for (int i = 0; i < 6; i++) *arrays[i] = calloc(BYTES + 64, 1);
    for (int i = 0; i < BYTES; i++) ((char *)a)[i] = rand(), ((char *)b)[i] = rand();
    for (int i = 0; i < BYTES / 4; i++) ((float *)x)[i] = i % 7, ((float *)y)[i] = i % 5 - 2;
    for (int i = 0; i < BYTES / 8; i++) ((double *)wide)[i] = i % 9;
    EACH(REPEAT)
    for (int i = 0; i < BYTES; i++) hash = hash * 31 + ((uint8_t *)out)[i] + ((uint8_t *)a)[i];
    printf("%llx\n", (unsigned long long)hash);
}
