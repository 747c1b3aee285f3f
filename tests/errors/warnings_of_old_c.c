// flags: -std=gnu89 -Wextra -Wmissing-declarations -Wshadow=compatible-local -Woverlength-strings -Wvolatile-register-var
// flags: -Wpadded -Wlarger-than=1kB
int untyped();
int untyped(a) { return a; } // warning: the type of 'a' defaults
int lone(int a) { // warning: has no earlier declaration
    { long a = 1; untyped(a); }
    { int a = 1; return a; } // warning: shadows a local
    return a;
}
#define TEN(text) text text text text text text text text text text
const char *fits = TEN(TEN("12345"));
const char *too_long = TEN(TEN("123456")); // warning: longer than the 509
register volatile long kept __asm__("r12"); // warning: 'volatile' does not keep accesses
extern int defined_here = 1; // warning: makes this its definition
char small[1000], large[1001]; // warning: 'large' has 1001 bytes
struct inner { char c; int i; }; // warning: 3 bytes of padding come before
struct final { int i; char c; }; // warning: ends with 3 bytes
struct dense { int i; char c[4]; };
#assert machine(old) // warning: deprecated extension
