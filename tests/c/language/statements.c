// Control flow, computed goto, statement expressions and cleanups.
#include "../support/check.h"
#include <setjmp.h>
#include <string.h>

static int classify(long long value) {
    switch (value) {
    case -2 ... 2: return 0;
    default: value = 0;
    case 1LL << 40: return value ? 2 : 1;
    case 'a': case 'b': break;
    }
    return 3;
}

static int classify_wide(__int128 value) {
    switch (value) {
    case (__int128)1 << 70: return 1;
    case -1 ... 0: return 2;
    }
    return 0;
}

static int interleaved(int count) {
    int steps = 0, rounds = (count + 2) / 3;
    switch (count % 3) {
    case 0: do { steps++;
    case 2: steps++;
    case 1: steps++;
            } while (--rounds > 0);
    }
    return steps;
}

static int interpret(const char *code) {
    static void *const handlers[] = {&&stop, &&add};
    static const int distances[] = {0, &&twice - &&stop};
    int total = 1;
next:
    if (*code < 2) goto *handlers[(int)*code++];
    goto *(&&stop + distances[*code++ - 1]);
add:
    total += 1;
    goto next;
twice:
    total *= 2;
    goto next;
stop:
    return total;
}

static char trail[16];
static void record(char *name) { strncat(trail, name, 1); }
#define GUARD(name) char name __attribute__((cleanup(record))) = #name[0]

static int cleanups(void) {
    GUARD(a);
    for (int i = 0;; i++) {
        GUARD(b);
        if (i == 0) continue;
        { GUARD(c); if (i == 1) goto again; }
        break;
    again:;
    }
    return strlen(trail);
}

#define FIRST_NEGATIVE(array) \
    ({ __label__ found; int i = 0; for (;; i++) if (array[i] < 0) goto found; found: i; })

void never_defined(void);
static jmp_buf escape;

int main(void) {
    CHECK(classify(-2) == 0 && classify(3) == 1 && classify(1LL << 40) == 2 && classify('b') == 3);
    CHECK(classify_wide(OPAQUE((__int128)1 << 70)) == 1 && classify_wide(-1) == 2 && classify_wide((__int128)1 << 64) == 0);
    CHECK(interleaved(7) == 7 && interleaved(3) == 3);
    CHECK(interpret("\1\2\2\1") == 9);
    CHECK(cleanups() == 5 && !strcmp(trail, "bcbcba"));

    int values[] = {1, 2, -3};
    CHECK(FIRST_NEGATIVE(values) + FIRST_NEGATIVE(values) == 4);

    if (0) never_defined();
    if (sizeof(int) == 1 && values[0]) never_defined();
    int entered = 0;
    goto inside;
    if (0) {
        int buffer[4];
    inside:
        buffer[OPAQUE(1)] = 6;
        entered = buffer[1];
    }
    CHECK(entered == 6);

    volatile int jumps = 0;
    if (setjmp(escape) < 3) longjmp(escape, ++jumps);
    CHECK(jumps == 3);
}
