// A SPARC ends a program for a misaligned access, so those are in a file of their own.
// flags: -fsanitize=undefined
// levels: -O1 -O2
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct packet { int length; _Bool is_last; char name[4]; char body[1]; };
volatile int four = 4, zero;
volatile long sink;
void *volatile null, *volatile kept;
int grid[3][4];

__attribute__((nonnull(2), noipa)) void takes(void *optional, void *needed) {}

__attribute__((returns_nonnull, noipa)) void *gives(void *pointer) {
    return pointer; // report: null pointer returned from function declared to never return null
}

int main(void) {
    struct packet *packet = calloc(1, sizeof *packet + 16);
    kept = packet;
    sink = packet->name[four]; // report: index 4 out of bounds for type 'char [4]'
    sink = grid[0][four];      // report: index 4 out of bounds for type 'int [4]'
    kept = &grid[0][four + 1]; // report: index 5 out of bounds
    kept = &grid[four - 1][0]; // report: index 3 out of bounds for type 'int [3][4]'
    int row[four];
    kept = &row[four + 1]; // report: index 5 out of bounds for type 'int [*]'
    kept = &((struct packet *)null)->name; // report: member access within null pointer of type 'struct packet'
    kept = (char *)null - four;            // report: applying non-zero offset
    char *block = calloc(4, 1);
    sink = block[four]; // report: with insufficient space for an object of type 'char'
    memset(&packet->is_last, 7 + zero, 1);
    sink = packet->is_last; // report: load of value 7, which is not a valid value for type '_Bool'
    takes(null, null);      // report: null pointer passed as argument 2
    memcpy(block, null, zero); // report: null pointer passed as argument 2
    fwrite(null, 1, zero, stdout); // report: null pointer passed as argument 1
    gives(null);

    /* All of these are right. */
    sink = packet->body[four], sink = block[four - 1], sink = (block + 4)[-four];
    kept = &packet->name[four], kept = &grid[four - 1], kept = &*(int *)null, kept = (char *)null + zero;
    sink = offsetof(struct packet, name[2]) + (size_t) & ((struct packet *)0)->name + sizeof *(int *)null;
    sink = (size_t) & ((struct packet *)0)->name[four];
    takes(null, block), sink = snprintf(null, zero, "%d", four);
    struct packet *none = null;
    sink = __builtin_object_size(none->name, 1) + __builtin_constant_p(none->length);
    puts("done");
}
