// flags: -std=gnu89 -Wextra -Wmissing-declarations -Wshadow=compatible-local -Woverlength-strings -Wvolatile-register-var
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
