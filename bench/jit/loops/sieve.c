// Counts primes.
long run(void *memory) {
    unsigned char *is_composite = memory;
    long count = 0;
    for (int round = 0; round < 40; round++) {
        for (int i = 0; i < 200000; i++)
            is_composite[i] = 0;
        for (int i = 2; i < 200000; i++) {
            if (is_composite[i])
                continue;
            count++;
            for (int multiple = 2 * i; multiple < 200000; multiple += i)
                is_composite[multiple] = 1;
        }
    }
    return count;
}
