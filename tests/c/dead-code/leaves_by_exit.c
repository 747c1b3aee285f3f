// An endless loop has no way to a return, and still keeps the branches that guard its effects.
// prints: 0
// prints: 3
// prints: 6
// look: -O2
// in: main
// count: 1 branch
// has: call @printf

#include <stdio.h>
#include <stdlib.h>

__attribute__((noinline)) static void maybe_leave(int i) { if (i == 7) exit(0); }

int main(void) {
    for (int i = 0;; i++) {
        unsigned unused = 0;
        for (int j = 0; j < i; j++) unused += j;
        if (i % 3 == 0) printf("%d\n", i);
        maybe_leave(i);
    }
}
