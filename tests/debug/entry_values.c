// flags: -O2
#define KEPT __attribute__((noipa))
volatile long sink;

KEPT void pause_here(void) {}

// Nothing keeps its parameters over the call.
KEPT void forgets(int count, const char *name, long unused) {
    sink = count + *name;
    pause_here();
    sink = 0; // stop:
    // gdb: print count => = -5
    // gdb: print name => "first"
    // gdb: print unused => = 77
}

KEPT void counts_down(int left) {
    do {
        pause_here();
    } while (--left > 2);
    sink = left; // stop:
    // gdb: print left => = 2
    // gdb: print left@entry => = 6
}

KEPT void passes_on(int count) {
    forgets(count - 8, "first", 77);
    sink = 1;
}

int main(void) {
    passes_on(3);
    counts_down(6);
    sink = 3;
}
