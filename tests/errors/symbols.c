// Several declarations can name one symbol, and must then agree on what it is.
int first(void) { return 1; }
int counter(void) {
    static int count __asm__("first"); // error: the symbol 'first' is defined twice
    return count++;
}
int renamed(void) __attribute__((alias("counter")));
int renamed(void) { return 2; } // error: the symbol 'renamed' is defined twice

__thread int own;
extern int shared __asm__("own"); // error: is thread-local in one declaration, and not in another
int *address = &shared;

int number;
int code(void) __attribute__((alias("number"))); // error: stands for a symbol of another kind
extern int chosen __attribute__((ifunc("number"))); // error: has a resolver, but is not a function
