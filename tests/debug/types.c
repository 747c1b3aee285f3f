// Every kind of variable prints as it was declared.
#include <complex.h>
#include <stdbool.h>
#include <stddef.h>

enum colour { RED, GREEN = 5, BLUE = -2 };
typedef struct node { struct node *next; const char *name; } node;
union word { unsigned whole; float real; };
struct flags { unsigned ready : 1; int level : 5; unsigned : 2; unsigned long wide : 40; };
struct nested { union { int i; unsigned u; }; struct { short x, y; } at; };
typedef int quad __attribute__((vector_size(16)));

int counter = 7;
static const double weights[3] = {0.5, 1.5, 2.5};

static int twice(int n) { return 2 * n; }

static long by_value(struct nested whole, node pair, char letter) {
    return whole.at.y + letter + !pair.next; // stop:
    // gdb: print whole => {{i = -1, u = 4294967295}, at = {x = 3, y = 4}}
    // gdb: print pair.name => "tail"
    // gdb: backtrace 1 => by_value (whole=..., pair=..., letter=120 'x') at types.c:19
}

int main(void) {
    static int calls = 3;
    bool yes = true;
    enum colour colour = BLUE;
    size_t size = 12;
    node tail = {NULL, "tail"}, head = {&tail, "head"};
    union word word = {.real = 1.0f};
    struct flags flags = {1, -3, 0x123456789a};
    struct nested nested = {{-1}, {3, 4}};
    int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
    int (*operation)(int) = twice;
    long double precise = 2.25L;
    double complex z = 1.0 + 2.0 * I;
    __int128 huge = (__int128)1 << 100;
    quad lanes = {1, 2, 3, 4};
    _Alignas(64) const volatile int aligned = 64;
    calls += counter + (int)weights[yes]; // stop:
    // gdb: print calls => = 3
    // gdb: print counter => = 7
    // gdb: print weights => {0.5, 1.5, 2.5}
    // gdb: print yes => = true
    // gdb: print colour => = BLUE
    // gdb: print (int)GREEN => = 5
    // gdb: whatis size => type = size_t
    // gdb: whatis &head => type = node *
    // gdb: print head.next->name => "tail"
    // gdb: print word => {whole = 1065353216, real = 1}
    // gdb: print flags => {ready = 1, level = -3, wide = 78187493530}
    // gdb: print grid => {{1, 2, 3}, {4, 5, 6}}
    // gdb: print operation => (int (*)(int)) 0x... <twice>
    // gdb: print precise => = 2.25
    // gdb: print z => = 1 + 2i
    // gdb: print huge => = 1267650600228229401496703205376
    // gdb: print lanes => {1, 2, 3, 4}
    // gdb: print aligned => = 64
    // gdb: whatis aligned => type = ...volatile...int
    return by_value(nested, tail, 'x') != 125 || operation(grid[0][0]) != 2;
}
