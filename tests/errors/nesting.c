// 65,536 levels, made by macros.
#define FOUR(x) x x x x
#define MANY(x) FOUR(FOUR(FOUR(FOUR(FOUR(FOUR(FOUR(FOUR(x))))))))
int deep = MANY(!) 1; // error: nesting is deeper than the limit of 10000 levels
