// A particle, moved by functions on vectors behind pointers.
struct vector { double x, y, z; };
static void set(struct vector *v, double x, double y, double z) { v->x = x, v->y = y, v->z = z; }
static double dot(const struct vector *a, const struct vector *b) { return a->x * b->x + a->y * b->y + a->z * b->z; }

static void add_scaled(struct vector *to, const struct vector *v, double factor) {
    set(to, to->x + v->x * factor, to->y + v->y * factor, to->z + v->z * factor);
}

long run(void *memory) {
    struct vector *trail = memory, place, speed;
    set(&place, 1, 0, 0.5);
    set(&speed, 0, 1, 0);
    for (int step = 0; step < 1500000; step++) {
        add_scaled(&speed, &place, -0.001 * dot(&place, &place));
        add_scaled(&place, &speed, 0.001);
        set(&trail[step & 255], place.x, place.y, place.z);
    }
    return 1e6 * dot(&trail[7], &speed);
}
