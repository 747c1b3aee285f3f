// Plain recursion.
static long fibonacci(long n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

long run(void *memory) {
    *(long *)memory = 0;
    return fibonacci(34 + ((unsigned long)memory & 1));
}
