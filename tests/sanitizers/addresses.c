// flags: -fsanitize=address,pointer-compare,pointer-subtract -fsanitize-recover=address -latomic
// targets: x86_64 aarch64
#include <alloca.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *__asan_default_options(void) {
    return "halt_on_error=0:detect_leaks=0:detect_stack_use_after_return=1:detect_invalid_pointer_pairs=1";
}

#define APART __attribute__((noipa)) static
struct __attribute__((packed)) loose { long value; };
volatile int ten = 10, zero;
volatile long sink;
int table[10];
int *volatile kept;
static jmp_buf back;

APART void use(void *pointer) {}

static inline __attribute__((always_inline)) char last_of(const char *text, int length) {
    return text[length]; // report: heap-buffer-overflow...READ of size 1...in last_of...in heap
}

APART void heap(void) {
    char *block = calloc(10, 1);
    use(block);
    sink = last_of(block, ten);
    sink = block[9] +
           ((int *)block)[2]; // report: heap-buffer-overflow...READ of size 4
    sink = ((struct loose *)(block + 3))->value; // report: READ of size 8
    sink = block[0];
    free(block);
    sink = block[0]; // report: heap-use-after-free
}

APART void stack(void) {
    char name[10] = "";
    long numbers[10] = {0};
    use(numbers);
    sink = name[ten];      // report: stack-buffer-overflow...'name' (line 40) <== Memory access at offset...overflows
    numbers[zero - 1] = 1; // report: WRITE of size 8...'numbers' (line 41) <== Memory access at offset...underflows
    use(numbers);
}

APART void constant_index(void) {
    int pair[2] = {1, 2};
    sink = pair[2]; // report: stack-buffer-overflow...'pair'
}

APART void scopes(void) {
    int *pointer;
    for (int round = 0; round < 3; round++) {
        int inner = round;
        pointer = &inner;
        sink = *pointer;
    }
    sink = *pointer; // report: stack-use-after-scope...'inner'
    char *large;
    for (int round = 0; round < 2; round++) {
        char buffer[1001];
        use(large = buffer);
        sink = large[990 + ten];
    }
    sink = large[ten]; // report: stack-use-after-scope...'buffer'
}

APART void jumps(void) {
    int *pointer = 0;
    {
    again:
        if (pointer) sink = *pointer;
        int passed = 1;
        if (!pointer) {
            pointer = &passed;
            goto again;
        }
    }
    {
        int left = 2;
        use(pointer = &left);
        if (ten) goto out;
        sink = left;
    }
out:
    sink = *pointer; // report: stack-use-after-scope...'left'
}

APART void leave_address(void) {
    int local = 1;
    kept = &local;
}

APART void dynamic(void) {
    for (int length = ten; length < 100; length += 40) {
        char row[length];
        use(memset(row, 0, length));
    }
    char *block = alloca(ten);
    use(block);
    sink = block[ten]; // report: dynamic-stack-buffer-overflow
}

APART void globals(void) {
    static short hidden[3];
    use(hidden);
    sink = table[ten];       // report: global-buffer-overflow...0 bytes to the right of global variable 'table'
    sink = hidden[ten - 7];  // report: global variable 'hidden'
    sink = "literal"[ten];   // report: global-buffer-overflow...is ascii string 'literal'
    int *volatile other = (int *)hidden;
    sink = other < table;    // report: invalid-pointer-pair
    sink = table - other;    // report: invalid-pointer-pair
}

struct large { char bytes[40]; };

APART void receive(struct large copy, int index) {
    sink = copy.bytes[index]; // report: stack-buffer-overflow...'copy'
}

APART void by_value(void) {
    struct large *large = calloc(1, sizeof *large);
    use(large);
    receive(*large, 4 * ten);
    struct large *cut = realloc(large, sizeof *large - 1);
    use(cut);
    receive(*cut, 0); // report: in by_value...39-byte region
}

APART void by_library(void) {
    char unread[9];
    memset(unread, 0, ten); // report: stack-buffer-overflow...WRITE of size 10
    _Atomic __int128 *pair = calloc(1, sizeof *pair);
    use(pair);
    sink = pair[ten - 9]; // report: heap-buffer-overflow...READ of size 16
}

__attribute__((no_sanitize_address)) static int unchecked(void) { return table[ten]; }

APART void jump(int depth) {
    char mark[40];
    use(mark);
    if (depth == 0) longjmp(back, 1);
    jump(depth - 1);
    use(mark);
}

/* No earlier frame may have left a red zone where this one lies. */
__attribute__((no_sanitize_address)) APART void sweep(void) {
    char area[8192];
    use(memset(area, zero, sizeof area - zero));
}

int main(void) {
    heap(), stack(), constant_index(), scopes(), jumps(), dynamic(), globals(), by_value(), by_library();
    sweep();
    leave_address();
    sink = *kept; // report: stack-use-after-return...'local'
    sink = unchecked();
    if (!setjmp(back)) jump(5);
    sweep();
    puts("done");
}
