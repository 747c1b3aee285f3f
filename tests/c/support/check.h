/* Ends the test, naming the line, unless the condition holds. */
#ifndef CHECK_H
#define CHECK_H

int printf(const char *, ...);
void exit(int);

#define CHECK(...) \
    ((__VA_ARGS__) ? (void)0 : (printf("%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__), exit(1)))

/* Holds at compile time: the expression's type, after decay, is `type`. */
#define HAS_TYPE(expression, type) _Static_assert(_Generic(expression, type: 1, default: 0), #expression)

/* The same value, but unknown to the compiler. */
#define OPAQUE(value) ({ volatile __typeof__((0, (value))) opaque = (value); opaque; })

#endif
