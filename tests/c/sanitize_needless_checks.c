// The analyses of values and memory drop the checks that cannot fail, and no others.
// flags: -fsanitize=undefined -fsanitize-trap=undefined
struct node { int key, count; struct node *next; };
int table[64];

// look: -O1 -fno-sanitize-trap=all -fsanitize=address
// in: bounded
// lacks: call
int bounded(unsigned char a, unsigned char b) {
    int sum = 0;
    for (int i = 0; i < 64; i++) sum ^= table[i] ^ (a + b) * 3 ^ a << 4 ^ table[b & 63] >> (i & 31);
    return sum;
}

// in: members
// count: 1 __ubsan_handle_type_mismatch_v1
// count: 1 __asan_report_load4
// count: 1 __asan_report_load8
// lacks: __asan_report_store
struct node *members(struct node *node) {
    node->count = node->count ^ 1;
    return node->next;
}

// in: unbounded
// count: 1 __ubsan_handle_add_overflow
// count: 1 __ubsan_handle_out_of_bounds
int unbounded(int a, unsigned char b) { return table[b & 127] ^ (a + b); }

// in: local
// lacks: call
static void set(int *place, int value) { *place = value; }
int local(int a) {
    int pair[2];
    set(pair, a), set(pair + 1, 2);
    return pair[0] ^ pair[1];
}

int main(void) {
    struct node last = {1, 2, 0}, first = {3, 4, &last};
    return bounded(1, 2) != 0 || members(&first) != &last || unbounded(1, 2) != 3 || local(1) != 3;
}
