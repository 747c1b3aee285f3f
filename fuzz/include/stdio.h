#include <stddef.h>
int printf(const char *, ...);
int snprintf(char *, size_t, const char *, ...);
int puts(const char *);
