// What gcc 12 only warns of is no error here: configure scripts depend on that.
#define TWICE 1
#define TWICE 2 // warning: "TWICE" redefined
#warning careful // warning: #warning careful [-Wcpp]
static untyped; // warning: the type defaults to 'int' [-Wimplicit-int]
int odd __attribute__((nonsense)); // warning: unknown attribute 'nonsense' is ignored [-Wattributes]
int two[2] = {1, 2, 3}; // warning: excess elements in the initializer

void conversions(const char *text, long *wide) {
    undeclared(); // warning: implicit declaration of function 'undeclared'
    char *writable = text; // warning: converts 'const char *' to 'char *', which discards a qualifier
    int *narrow = wide; // warning: converts 'long *' to 'int *', an incompatible pointer type
    narrow = 1; // warning: making a pointer from an integer [-Wint-conversion]
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wint-conversion"
    narrow = 2;
#pragma GCC diagnostic pop
    narrow = 3; // warning: [-Wint-conversion]
    return 1; // warning: 'return' with a value
}

void unrolled(volatile int *p) {
#pragma GCC unroll -1 // warning: '#pragma GCC unroll' is ignored: it takes one number
    while (*p) {}
}
