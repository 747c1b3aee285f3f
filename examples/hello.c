#include <stdio.h>

int main(void) {
    puts("Hello from Keel");
    return 0;
}
