// Shell's sort of random numbers.
long run(void *memory) {
    int *items = memory, count = 150000;
    unsigned state = 1;
    for (int i = 0; i < count; i++)
        items[i] = (state = state * 1664525 + 1013904223) >> 4;
    for (int gap = count / 3; gap > 0; gap = gap == 2 ? 1 : gap * 5 / 11)
        for (int i = gap; i < count; i++) {
            int item = items[i], j = i;
            for (; j >= gap && items[j - gap] > item; j -= gap)
                items[j] = items[j - gap];
            items[j] = item;
        }
    return items[1000] - items[count - 1];
}
