/* The settings that LAME's build would choose, without assembly, intrinsics and the decoder. */
#include <stdint.h>

#define STDC_HEADERS
#define HAVE_ERRNO_H
#define HAVE_FCNTL_H
#define TAKEHIRO_IEEE754_HACK
#define USE_FAST_LOG
#define NDEBUG

typedef float ieee754_float32_t;
