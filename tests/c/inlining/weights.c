// What a pointer parameter weighs, and each way in which it loses its credit.
// look: -O2 -fopt-info-all
// has: 'read_and_write' into 'plain'...[weight 8]
// has: 'same_offset_twice' into 'repeated'...[weight 7]
// has: 'tests_and_copies' into 'harmless'...[weight 3]
// has: 'ignores' into 'unused'...[weight 0]) x frequency 1.00; budget left 300
// has: 'variable_index' into 'indexed'...[weight 0]...as it is indexed by a variable
// has: 'stores_pointer' into 'stored'...[weight 0]...as its address is stored
// has: 'reads_volatile' into 'observed'...[weight 0]...as it has a volatile or atomic access
// has: 'passes_on' into 'passed'...[weight 0]...as its address is passed to a function that is not inlined
// has: 'recurses' into 'recursive'...[weight 0]...as its address is passed to a recursive call
// has: 'read_and_write' into 'escapes_elsewhere'...[weight 0]...as its address is stored
// look: -O2 -fopt-info-all -finline-limit=0
// has: 'delegates' into 'delegated'...[weight 15]
// look: -O2 -fkeel-dump=dead-code
// has: parameter 0 weighs 8
// has: parameter 0 escapes: it is indexed by a variable

struct triple { int a, b, c; };
struct triple *kept, copy;

__attribute__((noinline)) int opaque(struct triple *p) { return p->a; }

void read_and_write(struct triple *p) { p->c = p->b; }
void same_offset_twice(struct triple *p) { p->b++; }
void tests_and_copies(struct triple *p) { if (p) copy = *p; }
int ignores(struct triple *p) { return 1; }
int variable_index(struct triple *p, int i) { return ((int *)p)[i]; }
void stores_pointer(struct triple *p) { kept = p; }
int reads_volatile(volatile struct triple *p) { return p->b; }
int passes_on(struct triple *p) { return opaque(p); }
int recurses(struct triple *p, int n) { return n ? recurses(p, n - 1) * 3 + 1 : p->a; }

int mixes(struct triple *p, int n) { return ((p->a * n + p->b) * n + p->c) * n * n * n * n * n; }
int delegates(struct triple *p, int n) { return mixes(p, n) + p->b; }

#define CASE(name, body) __attribute__((noinline)) int name(int n) { struct triple t = {n, 2, 3}; body; }
CASE(plain, read_and_write(&t); return t.c)
CASE(repeated, same_offset_twice(&t); return t.b)
CASE(harmless, tests_and_copies(&t); return copy.c)
CASE(unused, return ignores(&t))
CASE(indexed, return variable_index(&t, n))
CASE(stored, stores_pointer(&t); return kept->a)
CASE(observed, return reads_volatile(&t))
CASE(passed, return passes_on(&t))
CASE(recursive, return recurses(&t, n))
CASE(escapes_elsewhere, kept = &t; read_and_write(&t); return kept->c)
CASE(delegated, return delegates(&t, n))

int main(void) {
    return plain(1) != 2 || repeated(1) != 3 || harmless(1) != 3 || unused(1) != 1 || indexed(1) != 2
        || stored(1) != 1 || observed(1) != 2 || passed(1) != 1 || recursive(1) != 4
        || escapes_elsewhere(1) != 2 || delegated(1) != 8;
}
