// A fold that is given its step as a pointer.
static long larger(long a, long b) { return a > b ? a : b; }
static long scramble(long a, long b) { return (a << 1) ^ b; }

static long fold(const long *items, int count, long start, long (*step)(long, long)) {
    for (int i = 0; i < count; i++)
        start = step(start, items[i]);
    return start;
}

long run(void *memory) {
    long *items = memory, total = 0;
    for (int i = 0; i < 4000; i++)
        items[i] = i * 7919 % 4001;
    for (int round = 0; round < 2000; round++)
        total += fold(items, 4000, round, larger) + fold(items, 4000, total, scramble);
    return total;
}
