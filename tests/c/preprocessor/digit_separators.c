// A digit separator belongs to its number, also where text is skipped.
// flags: -std=gnu2x
#if 0
1'000'000 /*
#else
*/
#endif

#line 1'234
_Static_assert(__LINE__ == 1234, "");

int main(void) { return 0x2'e-0x2d != 1 || 1'0e+1 != 100; }
