// A built-in may be declared, put in parentheses, or chosen, before it is called.
// flags: -lm
#include "../support/check.h"

int __builtin_ctz(unsigned);
extern void *__builtin_alloca(__SIZE_TYPE__), *__builtin_memset(void *, int, __SIZE_TYPE__);

#define LEADING(x) _Generic(x, unsigned: __builtin_clz, unsigned long: __builtin_clzl)(x)

static _Thread_local char mine;

int main(void) {
    char *bytes = __builtin_memset(__builtin_alloca(4), 1, 4);
    CHECK(bytes[3] == 1 && __builtin_ctz(OPAQUE(8)) == 3 && (__builtin_popcount)(7) == 3);
    CHECK(LEADING(OPAQUE(1u)) == 31 && LEADING(1ul) == 63);
    CHECK(__builtin_choose_expr(1, __builtin_bswap16, __builtin_bswap64)(1) == 256);
    HAS_TYPE((__typeof__(__builtin_bswap32) *)0, unsigned (*)(unsigned));

    CHECK(__builtin_lfloor(OPAQUE(-2.5)) == -3 && __builtin_iceilf(OPAQUE(2.5f)) == 3);
    CHECK(__builtin_iround(OPAQUE(2.5)) == 3 && __builtin_irintl(OPAQUE(2.5L)) == 2);
    CHECK(__builtin_labs((char *)__builtin_thread_pointer() - &mine) < 4096);
#ifndef __sparc__
    CHECK(__builtin_speculation_safe_value(OPAQUE(5), 0) == 5);
#endif
}

// look: -O2 -S
// has: lfence
