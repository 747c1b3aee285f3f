// flags: -O2 -Wframe-larger-than=1024 -Wstack-usage=4KiB -Werror -Wno-error=frame-larger-than= -Wno-error=stack-usage=
void use(void *);

void fits(void) { char a[1024]; use(a); }
void large(void) { char a[2048]; use(a); } // warning: the variables of this function take 2048 bytes of the stack; the limit is 1024
void varies(int n) { char a[n]; use(a); } // warning: takes an unbounded number of bytes
void optimized_away(void) { char a[2048]; a[0] = 0; }

#pragma GCC diagnostic ignored "-Wframe-larger-than="
void excused(void) { char a[2048]; use(a); }
void huge(void) { char a[4096]; use(a); } // warning: bytes of the stack; the limit is 4096
