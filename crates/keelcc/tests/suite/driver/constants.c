// Prints the name of each constant that the kernel is able to write to.
#include <stdio.h>
#include <unistd.h>

const int zeros[1 << 16] = {0};
static const long untouched[4000];
const char *const pointers[] = {"first", (const char *)zeros};
const struct { volatile int status; } device = {1};
const int *const literal = (const int[5000]){0};

static void try(const char *name, const void *address) {
    int ends[2];
    if (pipe(ends) || write(ends[1], address, 1) != 1 || read(ends[0], (void *)address, 1) == 1)
        puts(name);
}
#define TRY(address) try(#address, (const void *)(address))

int main(void) {
    static const short local[3000];
    TRY(zeros);
    TRY(untouched);
    TRY(pointers);
    TRY(&device);
    TRY(literal);
    TRY(local);
    TRY(__func__);
    TRY(L"wide");
}
