// Not all that folds is an integer constant expression, which alone makes a null pointer constant
// or a fixed length in a block.
// flags: -w
#include "../support/check.h"

#define IS_NULL(pointer) _Generic(1 ? (pointer) : (int *)8, int *: 1, default: 0)
#define IS_FIXED(length) !__builtin_types_compatible_p(char[length], char[2])
#define RATED(is, x) _Static_assert(IS_NULL((void *)((x) * 0l)) == is && IS_FIXED((x) * 0 + 1) == is, #x)
#define YES(...) RATED(1, (__VA_ARGS__))
#define NO(...) RATED(0, (__VA_ARGS__))

struct Pair { int a, b[4]; };
enum { FOLDED = (int)(1.0 + 1) };

_Static_assert(!IS_FIXED((0, 1)) && !IS_FIXED((int)(0.5 + 0.5)) && IS_FIXED(FOLDED - 1), "");
_Static_assert(_Generic((int (*)[(1, 2)])0, int (*)[3]: 1, default: 0), "");
char folded[(int)(1.0 + 1)];

int main(int i, char **arguments) {
    YES(0 && 1); YES(1 ? 2 : 3); YES(1 ?: 2); YES(FOLDED); YES(sizeof(0 && i));
    NO(0 && i); NO(1 || i); NO(1 ? 2 : i); NO(1 ?: i); NO(-(0 && i)); NO((char)(0 && i)); NO(({ 1; }));

    NO(1, 2); YES(0 && (1, 2)); YES(1 ? 2 : 1 / 0); YES(0 && 1 << 32);
    NO(2147483647 + 1); NO(-(-2147483647 - 1)); NO(1 << 31); NO(-1 << 1); NO(1 >> 32);
    YES(1u << 31); YES(0u - 1); YES(-1u);

    YES((int)1.5); YES((_Bool)(1.5));
    NO((int)-1.5); NO((int)(1.0 + 1)); NO(1.0 < 2); NO(!1.0); NO((int)(double)1);

    YES(__builtin_offsetof(struct Pair, b[1]));
    NO((long)&((struct Pair *)0)->b); NO((long)(void *)0); NO((char *)4 - (char *)0);

    YES(__builtin_popcount(0 && i)); YES(__builtin_strlen("ab"));
    YES(__builtin_constant_p(1) ? (int)(1.0 + 2) : i); NO(__builtin_constant_p(1) || i);
    YES(__builtin_choose_expr(1, 2, i)); NO(_Generic(i, int: 0 && i));

    _Static_assert(IS_NULL((void *)(1 - 1)) && IS_NULL((void *)(int)0.0), "");
    _Static_assert(!IS_NULL((void *)(void *)0) && !IS_NULL(1 ? (void *)0 : (void *)0), "");

    static char (*pointer)[1 || i];
    HAS_TYPE(pointer, char (*)[2]);

    /* The operand of sizeof runs only if its size is variable. */
    int rows[3][1 || i], runs = 0;
    CHECK(sizeof rows[runs++] == sizeof(int) && runs == 1);
}
