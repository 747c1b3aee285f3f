// A function that only shares its name with one of the C library's is an ordinary function.
// flags: -w support/own_round.c
#include "../support/check.h"

void round(int *counter);

int main(void) {
    int counter = 0;
    round(&counter);
    CHECK(counter == 1);
}
