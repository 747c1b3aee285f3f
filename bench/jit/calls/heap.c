// A priority queue, with a small function for each step.
static int parent(int i) { return (i - 1) / 2; }
static int precedes(const int *heap, int i, int j) { return heap[i] < heap[j]; }

static void exchange(int *heap, int i, int j) {
    int held = heap[i];
    heap[i] = heap[j];
    heap[j] = held;
}

static void push(int *heap, int *size, int item) {
    int i = (*size)++;
    for (heap[i] = item; i > 0 && precedes(heap, i, parent(i)); i = parent(i))
        exchange(heap, i, parent(i));
}

static int pop(int *heap, int *size) {
    exchange(heap, 0, --*size);
    for (int i = 0, child; (child = 2 * i + 1) < *size; i = child) {
        child += child + 1 < *size && precedes(heap, child + 1, child);
        if (!precedes(heap, child, i))
            break;
        exchange(heap, i, child);
    }
    return heap[*size];
}

long run(void *memory) {
    int size = 0;
    long total = 0;
    for (unsigned i = 0; i < 200000; i++)
        push(memory, &size, i * 2654435761u >> 8);
    while (size > 0)
        total = total * 3 + pop(memory, &size);
    return total;
}
