// A macro that doubles 48 times stops at the limit.
#define D(x) x x
#define D4(x) D(D(D(D(x))))
#define D16(x) D4(D4(D4(D4(x))))
D16(D16(D16(;))) // error: macro expansion exceeds the limit
