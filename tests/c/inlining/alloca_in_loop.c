// An inlined `alloca` gives its memory back: a million of these would take a gigabyte of stack.
// look: -O2
// in: main
// lacks: call @scratch
// has: stack_save
// then: alloca
// then: stack_restore

__attribute__((noinline)) static int touch(volatile char *bytes, int size) {
    bytes[size - 1] = 1;
    return bytes[size - 1];
}

static int scratch(int size) { return touch(__builtin_alloca(size), size); }

int main(void) {
    int total = 0;
    for (int i = 0; i < 1000000; i++) total += scratch(1024 + i % 8);
    return total != 1000000;
}
