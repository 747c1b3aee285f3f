// flags: -O0 -fopenmp
volatile int sink;

static int outer(int n) {
    int total = 5, squares[n];
    void inner(int step) {
        total += step + squares[n - 1];
        sink = total; // stop:
        // gdb: backtrace => #0  inner (step=2) at nested.c:8
        // gdb: print total => 11
        // gdb: print squares => {0, 1, 4}
    }
    for (int i = 0; i < n; i++) squares[i] = i * i;
    inner(2);
    sink = n; // stop:
    // gdb: print total => 11
#pragma omp parallel num_threads(1) firstprivate(total)
    {
        total += squares[1] + n;
        sink = total; // stop:
        // gdb: print total => 15
        // gdb: print squares => {0, 1, 4}
    }
    return total;
}

int main(void) { return outer(3) != 11; }
