// flags: -O2 -Wvla-larger-than=100 -Walloca-larger-than=100
#include <alloca.h>
#include <stddef.h>
void use(void *), require_small(size_t);

void any(size_t n) { char a[n + 1]; use(a); } // warning: the array takes as many bytes as the caller asks for
void small(size_t n) { if (n <= 100) { char a[n]; use(a); } }
void large(size_t n) { if (n <= 26) { int a[n]; use(a); } } // warning: the array may take 104 bytes; the limit is 100
void square(void) { int n = 11; char a[n][n]; use(a); } // warning: takes at least 121 bytes
void negative(void) { int n = -1; char a[n]; use(a); } // warning: is it negative?
void clamped(size_t n) { if (n > 100) n = 100; char a[n]; use(a); }
void tested_otherwise(size_t n) { if (n == 0 || n + 1 > 50) return; char a[n]; use(a); }
void tested_elsewhere(size_t n) { require_small(n); char a[n]; use(a); }
static void inner(size_t n) { char a[n]; use(a); }
void outer(void) { inner(10); }

void take_any(size_t n) { use(alloca(n)); } // warning: 'alloca' takes as many bytes
void take_small(size_t n) { if (n <= 100) use(alloca(n)); }
void take_large(void) { use(alloca(101)); } // warning: 'alloca' takes at least 101 bytes
void take_nothing(void) { use(alloca(0)); } // warning: no memory at all
