// What a module's functions know of each other without being inlined.
// look: -O2
// in: reads_twice
// count: 1 load
// in: reads_after_write
// count: 2 load
// in: divide
// lacks: udiv
// in: scaled
// lacks: load
// in: counted
// count: 1 load
// in: polled
// has: load
#include "../support/check.h"
#define KEPT __attribute__((noinline))

float level;
KEPT void set_level(float *p) { *p = 2; }
KEPT void set_number(int *p) { *p = 5; }
// A callee that writes only floats leaves an int alone.
KEPT int reads_twice(int *p) { int first = *p; set_level(&level); return first + *p; }
KEPT int reads_after_write(int *p, int *q) { int first = *p; set_number(q); return first + *p; }

// Every call passes the same divisor.
KEPT static unsigned divide(unsigned x, unsigned by) { return x / by; }

// Nothing writes this, and no pointer can lead to the counter.
static int factor = 3;
static int counter;
KEPT int scaled(int x) { return x * factor; }
KEPT int counted(int *p) { counter++; *p = 0; return counter; }

// A debugger may write this.
static volatile int flag;
KEPT int polled(void) { return flag; }

int main(void) {
    int x = 1;
    volatile unsigned large = 80;
    CHECK(reads_twice(&x) == 2 && level == 2);
    CHECK(reads_after_write(&x, &x) == 6);
    CHECK(divide(large, 8) == 10 && divide(large + 8, 8) == 11);
    CHECK(scaled(x) == 15);
    CHECK(counted(&x) == 1 && counted(&x) == 2 && x == 0);
    CHECK(polled() == 0);
    return 0;
}
