// Unless it is the library's, a built-in is no function that a pointer could hold.
int (*count)(unsigned) = __builtin_popcount; // error: can only be called directly
