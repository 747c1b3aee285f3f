// Arithmetic on tagged numbers, as a dynamic language's helpers do it.
typedef long value;
static value box(long n) { return n << 1 | 1; }
static long unbox(value v) { return v >> 1; }
static int is_number(value v) { return v & 1; }
static value add(value a, value b) { return is_number(a) && is_number(b) ? box(unbox(a) + unbox(b)) : 0; }
static value mix(value a, value b) { return is_number(a) && is_number(b) ? box(unbox(a) ^ unbox(b) >> 3) : 0; }
static int less(value a, value b) { return unbox(a) < unbox(b); }

long run(void *memory) {
    value *cells = memory, total = box(0);
    for (int i = 0; i < 1024; i++)
        cells[i] = box(i * i);
    for (value i = box(0); less(i, box(3000000)); i = add(i, box(1)))
        total = mix(add(total, cells[unbox(i) & 1023]), i);
    return unbox(total);
}
