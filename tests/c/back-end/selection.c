// Addressing modes, memory operands and fused comparisons, and the values that they compute.
// look: -O2 -S
#include <assert.h>

#define APART __attribute__((noinline))

struct node { int count; unsigned char flags; long items[4]; };

// in: element
// has: movq 16(%rdi,%rsi,8), %rax
APART long element(struct node *node, long i) { return node->items[i + 1]; }

// in: bump
// has: addl %esi, (%rdi)
// lacks: mov
APART void bump(struct node *node, int by) { node->count += by; }

// in: scaled_sum
// has: leaq 7(%rdi,%rsi,4), %rax
APART long scaled_sum(long a, long b) { return a + 4 * b + 7; }

// in: bump_if_marked
// has: testb $8, 4(%rdi)
// lacks: set
APART void bump_if_marked(struct node *node) { if (node->flags & 8) node->count++; }

// in: smaller
// has: cmov
APART int smaller(int a, int b) { return a < b ? a : b; }

// in: widened_sum
// lacks: movl %
APART unsigned long widened_sum(unsigned *a, unsigned long b) { return *a + b; }

// in: digits
// count: 1 idiv
APART int digits(int n, int base) { return n / base + n % base; }

// in: shifted
// lacks: and
APART unsigned shifted(unsigned word, unsigned count) { return word >> (count & 31); }

// in: lower
// has: minsd
APART double lower(double a, double b) { return a < b ? a : b; }

APART int same(double a, double b) { return a == b; }

int main(void) {
    struct node node = {1, 8, {10, 20, 30, 40}};
    bump(&node, 4);
    bump_if_marked(&node);
    assert(node.count == 6 && element(&node, 1) == 30 && scaled_sum(1, 2) == 16);
    assert(smaller(-1, 2) == -1 && smaller(3, 2) == 2);
    unsigned large = 0xffffffff;
    assert(widened_sum(&large, 1) == 0x100000000 && digits(-47, 10) == -11 && shifted(256, 36) == 16);
    double nan = __builtin_nan("");
    assert(lower(1, 2) == 1 && lower(nan, 2) == 2 && !same(nan, nan) && same(0.0, -0.0));
}
