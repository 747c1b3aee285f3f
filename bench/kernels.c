/* Functions without branches, in the order in which a person would write them: each result is used
   at once, so an in-order core waits unless the compiler interleaves the work. */
#include <stdint.h>

int64_t dot_product(const int32_t *a, const int32_t *b) {
#define TERM(i) (int64_t)a[i] * b[i]
    return TERM(0) + TERM(1) + TERM(2) + TERM(3) + TERM(4) + TERM(5) + TERM(6) + TERM(7);
}

void matrix_vector(double *restrict out, const double *restrict m, const double *restrict v) {
#define ROW(r) out[r] = m[4 * r] * v[0] + m[4 * r + 1] * v[1] + m[4 * r + 2] * v[2] + m[4 * r + 3] * v[3]
    ROW(0), ROW(1), ROW(2), ROW(3);
}

void polynomials(float *restrict out, const float *restrict x, float a, float b, float c) {
#define HORNER(i) out[i] = ((x[i] * a + b) * x[i] + c) * x[i] + a
    HORNER(0), HORNER(1), HORNER(2), HORNER(3);
}

void butterflies(double *restrict z, const double *restrict w) {
#define BUTTERFLY(p, q, t)                                  \
    {                                                       \
        double re = z[q] * w[t] - z[q + 1] * w[t + 1];      \
        double im = z[q] * w[t + 1] + z[q + 1] * w[t];      \
        z[q] = z[p] - re, z[q + 1] = z[p + 1] - im;         \
        z[p] += re, z[p + 1] += im;                         \
    }
    BUTTERFLY(0, 4, 0) BUTTERFLY(2, 6, 2)
}

void hash_lanes(uint64_t *restrict lanes, const uint64_t *restrict input, uint64_t p, uint64_t q) {
#define ROTATE(x) ((x) << 29 | (x) >> 35)
#define LANE(i) lanes[i] = ROTATE(lanes[i] + input[i] * p) * q
    LANE(0), LANE(1), LANE(2), LANE(3);
}

uint32_t table_lookups(const uint32_t *table, const uint8_t *bytes) {
#define LOOK(i) table[table[bytes[i]] & 0xff]
    return LOOK(0) ^ LOOK(1) ^ LOOK(2) ^ LOOK(3) ^ LOOK(4) ^ LOOK(5);
}

void blend_pixels(uint8_t *restrict out, const uint8_t *restrict a, const uint8_t *restrict b, int weight) {
#define BLEND(i) out[i] = (a[i] * weight + b[i] * (256 - weight)) >> 8
    BLEND(0), BLEND(1), BLEND(2), BLEND(3), BLEND(4), BLEND(5);
}
