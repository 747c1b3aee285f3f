void text(char *) __attribute__((nonnull("x")));       // warning: no integer constant
void real(char *, ...) __attribute__((sentinel(1.0))); // warning: no integer constant
void sum(int, char *) __attribute__((nonnull(1 + 1)));
