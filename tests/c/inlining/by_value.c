// An inlined callee still has its own copy of a struct argument, and its own result.
// look: -O2
// in: main
// lacks: call @spoil
// lacks: call @reversed

struct small { int a, b; };
struct large { long v[4]; };

static long spoil_small(struct small s) { s.a = 100; return s.a + s.b; }
static long spoil_large(struct large l) { l.v[0] = 100; return l.v[0] + l.v[3]; }

static struct large reversed(const struct large *l) {
    struct large r;
    r.v[0] = l->v[3];
    r.v[1] = l->v[2];
    r.v[2] = l->v[1];
    r.v[3] = l->v[0];
    return r;
}

struct small small = {1, 2};
struct large large = {{1, 2, 3, 4}};

int main(void) {
    if (spoil_small(small) != 102 || small.a != 1) return 1;
    if (spoil_large(large) != 104 || large.v[0] != 1) return 2;
    large = reversed(&large);
    return large.v[0] != 4 || large.v[1] != 3 || large.v[2] != 2 || large.v[3] != 1;
}
