// flags: -O2
#define KEPT __attribute__((noipa))
volatile int sink;

KEPT void pause_here(int number) {}

KEPT void last(int number) {
    pause_here(number + 50);
    sink = 3; // stop:
    // gdb: backtrace => #1 ... in third (number=...22) at tail_calls.c:19
    // gdb: backtrace => #2 ... in second (number=...11) at tail_calls.c:24
    // gdb: backtrace => #3 ... in first (number=...10) at tail_calls.c:29
    // gdb: backtrace => #4 ... in main () at tail_calls.c:33
    // gdb: frame apply level 1 -q print number => <optimized out>
}

// By the time of the stop, the register that it passes on holds another number.
KEPT void third(int number) {
    last(number);
}

KEPT void second(int number) {
    sink = 2;
    third(number * 2);
}

KEPT void first(int number) {
    sink = 1;
    second(number + 1);
}

int main(void) {
    first(10);
    sink = 0;
}
