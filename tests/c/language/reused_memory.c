// A store gives allocated memory a new type, so a value that is saved and put back must be stored.
#include <stdlib.h>

#include "../support/check.h"

__attribute__((noipa)) void borrow(long *counter, float *scratch) {
    long saved = *counter;
    *scratch = 1.5f;
    *counter = saved;
}

int main(void) {
    void *memory = malloc(sizeof(long));
    *(long *)memory = -1;
    borrow(memory, memory);
    CHECK(*(long *)memory == -1);
}
