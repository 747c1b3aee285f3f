// Small structs that live in registers, floating point, and values that outlast calls.
struct vector { double x, y; };
struct range { int low; short high; char kind; };
volatile double sink, unit = 1.5;
volatile int steps = 3;

static struct vector scale(struct vector v, double factor) {
    struct vector scaled = {v.x * factor, v.y * factor};
    return scaled;
}

__attribute__((noinline)) static double dot(struct vector a, struct vector b) {
    double first = a.x * b.x;
    double second = a.y * b.y;
    sink = first;
    return first + second;
}

__attribute__((noinline)) static int clamp(int value, struct range range) {
    int result = value;
    if (value < range.low)
        result = range.low;
    if (value > range.high)
        result = range.high;
    sink = result;
    return result + range.kind;
}

int main(void) {
    struct vector position = {unit, -unit};
    struct range range = {2, steps * 4, 1};
    double energy = 0;
    int total = 0;
    int count = steps;
    int i = 0;
    for (; i < count; i++) {
        struct vector next = scale(position, i + 2);
        float length = dot(next, position);
        energy += length;
        total += clamp((int)length, range);
        position = next;
        range.low += i;
    }
    sink = energy;
    return total != 36;
}
