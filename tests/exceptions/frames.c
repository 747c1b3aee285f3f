// Frames for catcher.cc to throw through. Each tells `note` what its cleanups see.
void note(long value);
long step(long value); /* Throws on the call that the catcher has chosen. */
double step_double(double value);
long double step_long_double(long double value);
struct Pair { long first, second; } step_pair(long value);

static void note_long(long *value) { note(*value); }
#define GUARD __attribute__((cleanup(note_long))) long

static long inner(long seed) {
    GUARD a = seed * 3;
    a += step(a);
    GUARD b = a ^ 5;
    return step(b) + step(a);
}

long nested(long seed) {
    GUARD total = seed;
    for (int round = 0; round < 3; round++) {
        GUARD each = round;
        total += inner(total);
        if (round == 1) continue;
        each = step(total);
    }
    return total;
}

/* More values than registers are live into the handlers, and change between the calls. */
#define EACH(x) x(a) x(b) x(c) x(d) x(e) x(f) x(g) x(h) x(i) x(j) x(k) x(l) x(m) x(n) x(o) x(p) x(q) x(r) x(s) x(t)
long crowded(long seed) {
#define DECLARE(name) GUARD name = seed = seed * 7 + 1;
#define CHANGE(name) name += seed = step(name ^ seed);
    EACH(DECLARE)
    for (int round = 0; round < 2; round++) { EACH(CHANGE) }
    return seed;
}

static void note_double(double *value) { note((long)*value); }

long results(long seed) {
    __attribute__((cleanup(note_double))) double real = seed + 0.5;
    real += step_double(real);
    real += step_long_double(real * 2);
    struct Pair pair = step_pair(real);
    real -= pair.first;
    long (*volatile indirect)(long) = step;
    return indirect(pair.second);
}

static void step_long(long *value) { note(step(*value)); }

/* A cleanup that throws at the end of its scope is not run again, but those outside it are run. */
long throwing_cleanup(long seed) {
    GUARD outside = seed;
    __attribute__((cleanup(step_long))) long inside = seed + 1;
    return inside;
}

static void note_first(void *array) { note(*(long *)array); }

long dynamic_frame(long seed) {
    if (seed < 0) return 0;
    __attribute__((cleanup(note_first))) long array[seed + 1];
    array[0] = seed;
    _Alignas(64) GUARD aligned = step(seed);
    array[0] = step(aligned);
    return step(array[0]);
}

/* Has nothing to clean up, but saves registers. */
long transparent(long seed) {
    long a = step(seed), b = step(a), c = step(b);
    return a * b + c * step(seed) + a;
}
