// targets: x86_64 aarch64
// flags: -O2
#define KEPT __attribute__((noipa))
volatile long sink = 40;

KEPT void pause_here(void) {}

KEPT void callback(long number, int *place) {
    sink = number + *place;
    pause_here();
    sink = 0; // stop:
    // gdb: print number => = 42
    // gdb: print *place => = 9
}

// The argument and the callee's address are in registers that the call keeps.
KEPT void calls_back(void (*function)(long, int *)) {
    long base = sink;
    int local = 9;
    function(base + 2, &local);
    sink = base + (long)function;
}

KEPT void is_not_told(long secret) {
    sink = secret;
    pause_here();
    sink = 2; // stop:
    // gdb: print secret => <optimized out>
}

// gdb would look for the caller's local in this function's frame.
static inline void inlined(int *place) {
    sink = *place;
    pause_here();
    sink = 4; // stop:
    // gdb: print place => <optimized out>
    // gdb: frame apply level 1 -q print *outer => = 8
}

KEPT void has_inlined_code(int *outer) {
    inlined(outer);
    sink = 5;
}

int main(void) {
    int local = 8;
    calls_back(callback);
    has_inlined_code(&local);
    is_not_told(sink);
    sink = 3;
}
