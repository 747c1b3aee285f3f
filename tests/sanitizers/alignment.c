// flags: -fsanitize=alignment
// targets: x86_64 aarch64
#include <stdio.h>

struct point { int x, y; };
struct __attribute__((packed)) packed { char tag; int value, row[2]; struct point point; };
typedef int __attribute__((aligned(1))) loose;
_Alignas(8) char bytes[32];
char *volatile odd = bytes + 1, *volatile even = bytes + 4;
volatile long sink;

int main(void) {
    sink = *(int *)odd;              // report: load of misaligned address...'int', which requires 4 byte
    *(long *)even = 1;               // report: store to misaligned address...'long int', which requires 8 byte
    sink = ((struct point *)odd)->y; // report: member access within misaligned address...'struct point'
    char *start = even;
    sink = *(int *)start;
    sink = *(int *)(start + 2); // report: load of misaligned address
    sink = *(long *)start;      // report: load of misaligned address

    /* All of these are right. */
    sink = ((struct packed *)odd)->value + *(loose *)odd + *odd + ((struct point *)even)[1].y;
    struct packed *record = (struct packed *)even;
    sink = (&record->point)->y + *(record->row + 1);
    puts("done");
}
