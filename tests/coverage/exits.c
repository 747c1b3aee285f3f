// A cleanup is on no line, and a label is counted however it is reached.
int total;

static void release(int *held) { total += *held; }

static int scoped(int n) {
    int held __attribute__((cleanup(release))) = 1;
    if (n == 0)
        return 3;
    return 1;
}

static int computed(int n) {
    static void *places[] = {&&first, &&second};
    goto *places[n];
first:
    if (total++ < 0) goto *places[0];
second:
    return total;
}

int main(void) {
    for (int i = 0; i < 5; i++) {
        scoped(i);
        computed(i & 1);
    }
}
