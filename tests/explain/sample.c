// What the browser tests look at. This comment holds </script><script>document.title = "broken"</script>
struct pair { long low, high; };
void keep(long *);

static long square(long x) {
    return x * x;
}

static long norm(const struct pair *p) {
    return square(p->low) + square(p->high);
}

__attribute__((noinline)) long scale(long x) {
    return 3 * x;
}

long total(const long *items, int count) {
    long sum = 0, wasted = 0, seen = 0; /* </script><img src=x onerror=alert(1)> <!-- */
    for (int i = 0; i < 1000; i++)
        wasted += i;
    for (int i = 0; i < count; i++) {
        struct pair p = {items[i], items[i + 1] + count * 5};
        sum += norm(&p);
    }
    keep(&seen);
    return scale(sum) + seen;
}
