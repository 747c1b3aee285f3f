// flags: -lm
// prints: one
// prints: two
// prints: 3!
// prints: four
// prints: five
// prints: six
// look: -O2
// in: chatter
// has: puts
// then: putchar
// then: fputs
// then: fputc
// lacks: printf
// in: counted
// has: printf
// in: whole
// has: roundf
// in: inlined
// has: puts
// has: roundf
// lacks: printf
#include <math.h>

extern struct file *stdout;
int printf(const char *, ...), fprintf(struct file *, const char *, ...);

__attribute__((noipa)) void chatter(const char *word, int digit) {
    printf("one\n");
    printf("%s\n", word);
    printf("");
    printf("%c", digit);
    fprintf(stdout, "%s", "!");
    fprintf(stdout, "%c", '\n');
}

__attribute__((noipa)) int counted(void) { return ({ printf("four\n"); }); }

__attribute__((noipa)) double whole(float x) { return round(x); }

static inline void say(const char *format) { printf(format); }
static inline double up(double x) { return round(x); }

__attribute__((noipa)) double inlined(float x) {
    say("five\n");
    say("six\n");
    return up(x);
}

int main(void) {
    chatter("two", '3');
    return counted() != 5 || whole(-2.5f) != -3 || inlined(2.5f) != 3;
}
