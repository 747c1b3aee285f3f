// A loop without a bound goes only if the language lets it be assumed to end.
// look: -O2
// in: walk
// has: load
// look: -O2 -ffinite-loops
// in: walk
// lacks: load
// in: forever
// lacks: return

struct node { struct node *next; };

__attribute__((noinline)) int walk(struct node *n) {
    while (n) n = n->next;
    return 1;
}

void forever(void) { for (;;); }

int main(void) {
    struct node last = {0}, first = {&last};
    return walk(&first) != 1;
}
