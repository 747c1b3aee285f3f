// flags: -O2
struct point { int x, y; };
volatile int sink, seed = 3;

static inline void record(int value, int weight) {
    sink = value * weight; // stop:
    // gdb: backtrace => #0  record (value=7, weight=5) at inlined.c:6
    // gdb: backtrace => measure (point=..., scale=5) at inlined.c:15
    // gdb: backtrace => main () at inlined.c:21
    // gdb: up => record(point.x + point.y, scale)
    // gdb: print point => {x = 3, y = 4}
}

static inline void measure(struct point point, int scale) {
    record(point.x + point.y, scale);
    sink = point.x ^ point.y;
}

int main(void) {
    struct point origin = {seed, seed + 1};
    measure(origin, seed + 2);
    return sink != 7;
}
