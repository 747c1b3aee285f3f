// flags: -fopenmp -Wunknown-pragmas -fmax-errors=0
int global, used;
int *address = &used;
#pragma omp threadprivate(used) // error: 'used' is made threadprivate after its first use
#pragma omp threadprivate(global)
#pragma omp barrier // error: this directive must be in a function
#pragma omp declare reduction(+ : int : omp_out += omp_in) // error: '+' is already a reduction for 'int'
struct point { int x; } point;
#pragma omp declare simd uniform(m) // error: expected the name of a parameter before 'm'
int first(int n);
#pragma omp declare simd linear(n : m) // error: a step must be a constant or a uniform parameter
int second(int n, int m);
#pragma omp declare simd // error: 'omp declare simd' must precede the declaration of a function
int third;

void clauses(int n, int *p, double real) {
    const int fixed = 1;
#pragma omp threadprivate(n) // error: 'n' is automatic, and so cannot be threadprivate
#pragma omp declare reduction(mine : int : omp_out += n) // error: 'n' cannot be used in a declared reduction
#pragma omp paralel // warning: '#pragma omp paralel' is ignored
#pragma omp parallel nowait // error: 'nowait' is no clause of 'omp parallel'
#pragma omp parallel private(missing) // error: 'missing' is undeclared
#pragma omp parallel private(clauses) // error: 'clauses' is not a variable
#pragma omp parallel private(n) shared(n) // error: 'n' is in more than one data-sharing clause
#pragma omp parallel private(fixed) // error: 'fixed' is constant
#pragma omp parallel private(global) // error: 'global' is threadprivate
#pragma omp parallel copyin(n) // error: 'n' is in 'copyin', but not threadprivate
#pragma omp parallel num_threads(real) // error: 'num_threads' takes an integer
#pragma omp parallel num_threads(1) num_threads(2) // error: the clause 'num_threads' is given twice
#pragma omp parallel if (n // error: expected ')' at the end of the directive
#pragma omp parallel reduction(^ : real) // error: there is no reduction '^' for 'double'
#pragma omp parallel reduction(+ : point) // error: there is no reduction '+' for 'struct point'
#pragma omp parallel reduction(+ : p[1:]) // error: the array section needs a length
#pragma omp single copyprivate(n) nowait // error: 'copyprivate' cannot be combined with 'nowait'
#pragma omp for collapse(n) // error: the argument of 'collapse' is not an integer constant
#pragma omp for reduction(+ : n) // error: 'n' is in a reduction, but already private to each thread
#pragma omp simd linear(real) // error: 'real' is linear, but neither an integer nor a pointer
    ;
#pragma omp for schedule(dynamic, 0) // warning: the size of a chunk must be positive
    for (int i = 0; i < n; i++);
#pragma omp parallel default(none) shared(p)
    {
        int own = sizeof real + fixed + global;
        *p = own + n + n; // error: 'n' is in no clause of a directive with 'default(none)'
#pragma omp task private(real) firstprivate(point) // error: 'point' is in no clause
        real = used; // error: 'used' is in no clause
    }
}

void unsupported(int n) {
#pragma omp target map(n) // error: offloading with 'target', 'teams' and 'distribute' is not supported
#pragma omp teams // error: offloading
#pragma omp scope // error: this directive is not supported: it is newer than OpenMP 4.5
#pragma omp taskgroup task_reduction(+ : n) // error: the clause 'task_reduction' is not supported
#pragma omp for reduction(inscan, + : n) // error: the modifier 'inscan' is not supported
    ;
}
