// flags: -fsanitize=address
// targets: host
#include <stdio.h>
#include <stdlib.h>

void *volatile kept;

int main(void) {
    for (int i = 0; i < 9; i++)
        kept = malloc(7); // report: detected memory leaks...Direct leak
    kept = malloc(100);
    puts("done");
    fflush(stdout);
}
