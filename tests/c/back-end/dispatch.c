// Each handler of a computed goto gets its own jump, and a dense switch gets a table.
// look: -O2 -S
// in: run
// count: 5 jmp *
// prints: 1 20 11 7
#include <stdio.h>

enum { ADD, DOUBLE, REPORT, REPEAT, STOP };

__attribute__((noinline)) long run(const unsigned char *code, long rounds) {
    static void *const handlers[] = {&&add, &&twice, &&report, &&repeat, &&stop};
    const unsigned char *pc = code;
    long value = 0;
    goto *handlers[*pc++];
add:
    value += *pc++;
    goto *handlers[*pc++];
twice:
    value *= 2;
    goto *handlers[*pc++];
report:
    printf("%ld ", rounds);
    goto *handlers[*pc++];
repeat:
    pc = --rounds > 1 ? code : pc;
    goto *handlers[*pc++];
stop:
    return value;
}

__attribute__((noinline)) int by_table(int key, int x) {
    switch (key) {
    case 0: return x + 1;
    case 1: case 5: return x * 3;
    case 2: return x ^ 9;
    case 3: return x << 2;
    case 6: return x - 5;
    default: return x;
    }
}

int main(void) {
    static const unsigned char code[] = {ADD, 3, DOUBLE, REPEAT, REPORT, ADD, 2, STOP};
    long value = run(code, 3);
    printf("%ld %d %d\n", value, by_table(2, 2), by_table(4, 7));
}
