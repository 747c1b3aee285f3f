// An option that one function cannot have is refused, or else ignored as gcc ignores it.
__attribute__((optimize("non-call-exceptions"))) int traps(void); // error: '-fnon-call-exceptions' is not supported
__attribute__((optimize("short-enums"))) int narrow(void); // error: not supported for single functions
__attribute__((optimize("Ox"))) int level(void); // error: the level is a number
__attribute__((optimize("PIC", "unroll-loops"))) int shared(void); // warning: '-fPIC' is no option of single functions
#pragma GCC optimize("nonsense") // warning: '-fnonsense' is no option of single functions
