// The calls that the compiler makes go to the symbol that the program declares for the function.
// flags: -w
// look: -O2
// has: routine "memcpy" "my_copy"
// in: main
// has: @my_puts
// lacks: @puts
#include "../support/check.h"

typedef __SIZE_TYPE__ size_t;
void *memcpy(void *, const void *, size_t) __asm__("my_copy");
void *library_copy(void *, const void *, size_t) __asm__("memcpy");
#pragma redefine_extname memset my_fill
void *memset(void *, int, size_t);
double sqrt(double) __asm__("my_root");
size_t strlen(const char *) __asm__("my_length");

// The first name stands, a pragma yields to `asm`, and it leaves static names alone.
int chosen(void) __asm__("first");
int chosen(void) __asm__("second");
#pragma redefine_extname chosen second
#pragma redefine_extname own second
static int own(void) { return 3; }
int first(void) { return 1; }
int second(void) { return 2; }

static volatile int copies, fills;

void *my_copy(void *to, const void *from, size_t size) {
    copies++;
    return library_copy(to, from, size);
}

void *my_fill(volatile char *to, int byte, size_t size) {
    fills++;
    while (size--) to[size] = byte;
    return (void *)to;
}

double my_root(double x) { return 5; }
size_t my_length(const char *text) { return 6; }
__attribute__((noinline)) int my_puts(const char *text) { return fills += 10; }

struct Large { char bytes[100000]; } source = {7}, copy;

int main(void) {
    char small[64];
    __builtin_memcpy(small, source.bytes, OPAQUE(20));
    CHECK(copies == 1 && small[0] == 7);
    *OPAQUE(&copy) = source;
    CHECK(copies == 2 && copy.bytes[0] == 7);
    memset(small, 1, OPAQUE(30));
    CHECK(fills == 1 && small[29] == 1);
    CHECK(__builtin_sqrt(OPAQUE(-1.0)) == 5 && __builtin_strlen(OPAQUE(&"a"[0])) == 6);
    CHECK(chosen() == 1 && own() == 3);
    __builtin_puts("a line");
    CHECK(fills == 11);
}

int puts(const char *) __asm__("my_puts");
