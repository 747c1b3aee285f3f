// A call that is left of a function with the `error` attribute fails the compilation.
__attribute__((error("the size is odd"))) void odd_size(void);

void copy(int size) {
    if (size & 1)
        odd_size(); // error: 'odd_size' must not be called: the size is odd
}
