/* What the generated calls of intrinsics need. */
#include <stddef.h>

#if defined __aarch64__
#include <arm_acle.h>
#include <arm_neon.h>
/* gcc 12 leaves it to its optimizer to fuse these two. */
#ifndef __KEEL__
#define vfma_n_f64(a, b, c) vfma_f64(a, b, vdup_n_f64(c))
#define vfms_n_f64(a, b, c) vfms_f64(a, b, vdup_n_f64(c))
/* For these it computes a second lane too, whose exceptions are not the program's. */
#define vfma_laneq_f64(a, b, c, lane) vfma_n_f64(a, b, (c)[lane])
#define vfms_laneq_f64(a, b, c, lane) vfms_n_f64(a, b, (c)[lane])
#define vfmad_laneq_f64(a, b, c, lane) vfma_laneq_f64(vdup_n_f64(a), vdup_n_f64(b), c, lane)[0]
#define vfmsd_laneq_f64(a, b, c, lane) vfms_laneq_f64(vdup_n_f64(a), vdup_n_f64(b), c, lane)[0]
#endif
#elif defined MODEL
#include "model.h"
#include "renamed.h"
#define TARGET(features)
#else
#include <x86intrin.h>
#define TARGET(features) __attribute__((target(features)))
#endif

struct test {
    const char *name;
    void (*call)(void);
};

extern unsigned char *memory;
void anything(void *operand, size_t size);
void nonzero(void *operand, size_t size);
void indices_of_4_bytes(void *operand, size_t size);
void indices_of_8_bytes(void *operand, size_t size);
void record(void *result, size_t size, int float_bytes);

/* No instruction takes over a volatile load. */
#ifdef IN_REGISTERS
#define OPERAND(type, name, fill) volatile type name; fill((void *)&name, sizeof name)
#else
#define OPERAND(type, name, fill) type name; fill(&name, sizeof name)
#endif
#define RESULT(type, call, size, float_bytes) { type result = call; record(&result, size, float_bytes); }
#define SHORTER(a, b) (a < b ? a : b)
