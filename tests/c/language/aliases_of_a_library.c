// A C library defines by aliases what its headers have inline bodies for, some under two declarations.
#include "../support/check.h"

extern inline __attribute__((gnu_inline)) int twice(int n) { return n + n; }
extern inline __attribute__((gnu_inline, always_inline)) int forced(int n) { return n + n; }

int real(int n) { return 2 * n; }
extern __typeof(real) twice __attribute__((weak, alias("real")));
extern __typeof(real) forced __attribute__((alias("real")));

extern __typeof(real) first __asm__("inner") __attribute__((alias("real")));
extern __typeof(real) second __asm__("inner") __attribute__((alias("real")));

int main(void) {
    int (*volatile all[])(int) = {twice, forced, first, second};
    for (int i = 0; i < 4; i++) CHECK(all[i] == real);
    CHECK(twice(2) == 4 && forced(3) == 6);
    return 0;
}
