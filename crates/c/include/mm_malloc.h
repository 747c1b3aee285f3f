/* Aligned allocation under the names that Intel's compilers gave it. */
#ifndef _MM_MALLOC_H_INCLUDED
#define _MM_MALLOC_H_INCLUDED

#include <stdlib.h>

static __inline__ void *_mm_malloc(size_t __size, size_t __align) {
    void *__memory;
    if (__align == 1 || __align == 2 || __align == 4)
        __align = sizeof(void *);
    return __builtin_posix_memalign(&__memory, __align, __size) == 0 ? __memory : NULL;
}

static __inline__ void _mm_free(void *__memory) { free(__memory); }

#endif
