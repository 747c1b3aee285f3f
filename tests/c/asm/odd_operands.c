// Operands that gcc takes even without optimizing: constants that need folding, and small arrays in registers.
#include "../support/check.h"
#ifdef __aarch64__
#define MOVE "mov %0, %1"
#else
#define MOVE "mov %1, %0"
#endif

short table[8];

int main(void) {
    long number;
    __asm__(MOVE : "=r"(number) : "i"((char *)&table[5] - (char *)&table[1]));
    CHECK(number == 8);
    __asm__(MOVE : "=r"(number) : "n"("keel"[3]));
    CHECK(number == 'l');

    long word[1];
    char source[8] = "1234567";
    int nested[1][1] = {{34}};
    __builtin_memcpy(&number, source, 8);
    __asm__("" : "=r"(word) : "0"(number));
    __asm__("" : "+r"(nested));
    CHECK(__builtin_strcmp((char *)word, source) == 0 && nested[0][0] == 34);

#ifdef __x86_64__
    char text[4] = "abc";
    __asm__("inc %0" : "+r"(text));
    CHECK(__builtin_strcmp(text, "bbc") == 0);

    // The thread's control block starts with its own address.
    void *self;
    __asm__("mov %%fs:%P1, %0" : "=r"(self) : "p"(0));
    CHECK(self == *(void **)self);
    __asm__("lea %a1, %0" : "=r"(number) : "p"(48));
    CHECK(number == 48);
    __asm__("lea %a1, %0" : "=r"(number) : "p"(1L << 40));
    CHECK(number == 1L << 40);
#endif
}
