// flags: -Wall
void second(int *, int *) __attribute__((nonnull(2)));
void all(int *, int, int *) __attribute__((nonnull));
void (*pointer)(int *) __attribute__((nonnull(1)));

void f(int *p) {
    second(0, p);
    second(p, 0); // warning: argument 2 is null
    all(p, 0, p);
    all(0, 0, p); // warning: argument 1 is null
    pointer(0); // warning: argument 1 is null
}
