// A struct that two callees reach through a pointer leaves no call and no stack slot.
// look: -O2 -fopt-info
// has: a local of 8 bytes became 2 values
// in: measure
// lacks: call
// lacks: slot
// look: -O2 -fno-inline
// in: measure
// has: slot
// count: 2 call

struct point { int x, y; };

void init(struct point *p, int seed) { p->x = seed; p->y = seed * 2; }
int sum(const struct point *p) { return p->x + p->y; }

__attribute__((noinline)) int measure(int seed) {
    struct point p;
    init(&p, seed);
    return sum(&p);
}

int main(void) { return measure(5) != 15; }
