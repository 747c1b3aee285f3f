// flags: -fopenmp -fmax-errors=0
void work(void);

int jumps(int n) {
    while (n) {
#pragma omp parallel
        return 1; // error: jump out of the block of 'omp parallel'
#pragma omp critical
        break; // error: jump out of the block of 'omp critical'
#pragma omp single
        continue; // error: jump out of the block of 'omp single'
    }
#pragma omp for
    for (int i = 0; i < n; i++)
        if (i) break; // error: jump out of the block of 'omp for'
    switch (n) {
#pragma omp master
    case 1: work(); // error: jump into the block of 'omp master'
    }
#pragma omp task
    goto out; // error: jump out of the block of 'omp task'
out:
    return 0;
}

void entry(void) {
    goto in; // error: jump into the block of 'omp parallel'
#pragma omp parallel
    in: work();
}

void loops(int n, double real) {
    int i;
#pragma omp for
    while (n) work(); // error: expected a 'for' loop before the keyword 'while'
#pragma omp for
    for (; i < n; i++) work(); // error: the loop must give its variable a first value
#pragma omp for
    for (real = 0; real < n; real++) work(); // error: 'real' is the loop's variable, but neither an integer nor a pointer
#pragma omp for
    for (i = 0; i * i < n; i++) work(); // error: 'i' must be compared with a bound
#pragma omp for
    for (i = 0; i < n && real; i++) work(); // error: the loop's test must be one comparison
#pragma omp for
    for (_BitInt(9) b = 0; b < n; b++) work(); // error: 'b' is a _BitInt, which is not supported
#pragma omp for
    for (i = 1; i < n; i *= 2) work(); // error: 'i' must be changed by adding or subtracting an integer step
#pragma omp for
    for (i = 1; i < n; i += real) work(); // error: 'i' must be changed by adding or subtracting an integer step
#pragma omp for
    for (i = 1; i < n; i += i) work(); // error: 'i' may not be in the bound or step of its own loop
#pragma omp for
    for (i = 0; i != n; i += 2) work(); // error: a loop with '!=' must step by 1 or -1
#pragma omp for collapse(2)
    for (i = 0; i < n; i++)
        for (int j = i; j < n; j++) work(); // error: a nest that is not rectangular is not supported
#pragma omp for collapse(2)
    for (i = 0; i < n; i++) {
        work(); // error: expected the next 'for' loop of the nest
    }
}

void nesting(int n, int m) {
#pragma omp for
    for (int i = 0; i < n; i++) {
#pragma omp barrier // error: 'omp barrier' cannot lie in 'omp for'
#pragma omp ordered // error: 'omp ordered' must lie in a loop with a plain 'ordered' clause
        work();
#pragma omp ordered depend(source) // error: must lie directly in a loop with 'ordered(N)'
#pragma omp cancel parallel // error: this 'omp cancel' must lie directly in 'omp parallel'
    }
#pragma omp critical(one)
#pragma omp critical(one) // error: 'omp critical' cannot lie in another of the same name
    work();
    if (n)
#pragma omp taskwait // error: this directive must stand directly in a block
    ;
#pragma omp section // error: 'omp section' must lie directly in 'omp sections'
    work();
#pragma omp atomic
    n = m + 1; // error: 'omp atomic' needs an update
#pragma omp atomic capture
    { m = n; m++; } // error: 'omp atomic capture' must read and change the same object
#pragma omp atomic
    n = (n + m++); // error: needs the form 'x = x + e'
#pragma omp for
    for (n = n; n < 8; n++) work(); // error: 'n' may not be in the start of its own loop
}
