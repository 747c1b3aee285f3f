// Ways through a function other than plain statements.
#include <setjmp.h>

static jmp_buf buffer;
static int total;

static void maybe_jump(int n) {
    if (n % 3 == 0)
        longjmp(buffer, 1);
    total++;
}

static int guarded(int n) {
    if (setjmp(buffer))
        return 1;
    maybe_jump(n);
    return 0;
}

static int threaded(const char *code) {
    static void *const steps[] = {&&add, &&twice, &&end};
    int value = 0;
    goto *steps[*code++];
add:
    value++;
    goto *steps[*code++];
twice:
    value *= 2;
    goto *steps[*code++];
end:
    return value;
}

static int either(int n) {
    static void *const ways[] = {&&even, &&odd};
    goto *ways[n % 2];
even:
    return 2;
odd:
    return 1;
}

static void duff(int n) {
    switch (n % 3) {
        do {
        case 0:
            total++;
        case 2:
            total++;
        case 1:
            total++;
        } while ((n -= 3) > 0);
    }
}

static int backward(int n) {
    int steps = 0;
again:
    steps++;
    if (--n > 0)
        goto again;
    return steps;
}

int main(void) {
    for (int i = 1; i < 10; i++) {
        total += guarded(i);
        total += threaded("\0\1\0\0\1\2");
        total += either(i);
        duff(i);
        total += backward(i);
    }
    return 0;
}
