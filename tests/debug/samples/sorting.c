// Recursion, inlined helpers that swap through pointers, and counters that loop passes replace.
volatile unsigned seed = 7;
volatile int sink;
static int items[6];

static inline void exchange(int *left, int *right) {
    int held = *left;
    *left = *right;
    *right = held;
}

static int partition(int low, int high) {
    int pivot = items[high];
    int boundary = low;
    int scan = low;
    for (; scan < high; scan++) {
        if (items[scan] < pivot) {
            exchange(&items[scan], &items[boundary]);
            boundary++;
        }
    }
    exchange(&items[boundary], &items[high]);
    return boundary;
}

__attribute__((noinline)) static void sort(int low, int high, int depth) {
    sink = depth;
    if (low < high) {
        int middle = partition(low, high);
        sort(low, middle - 1, depth + 1);
        sort(middle + 1, high, depth + 1);
        sink = middle;
    }
}

int main(void) {
    unsigned state = seed;
    long weighted = 0;
    int count = seed - 1;
    int i = 0;
    for (; i < count; i++) {
        state = state * 1103515245u + 12345;
        items[i] = state >> 24;
    }
    sort(0, count - 1, 0);
    i = 1;
    for (; i < count; i++) {
        int gap = items[i] - items[i - 1];
        weighted += (long)gap * i;
        sink = gap;
    }
    return weighted <= 0;
}
