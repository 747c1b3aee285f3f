// Loops that do no more than fill, copy, measure or count are replaced, however they are spelled.
// look: -O2
// in: clear
// has: @memset
// in: clear_pairs
// has: @memset
// in: copy_down
// has: @memcpy
// in: shift_up
// has: @memmove
// in: smear
// lacks: call
// in: length
// has: @strlen
// in: squares
// count: 1 branch
// in: odd_part
// has: ctz
// in: top_zeros
// has: clz
// in: may_spin
// has: ctz
// has: branch
// look: -O2 -ffinite-loops
// in: top_zeros
// count: 1 branch
// look: -O2 -mpopcnt
// in: ones
// has: popcount
// look: -O2 -ffreestanding
// lacks: call @mem
// lacks: @strlen
// look: -O2 -fno-tree-loop-distribute-patterns
// lacks: call @mem
#include "../support/check.h"

#define KERNEL __attribute__((noipa))
struct pair { int first, second; };

KERNEL void clear(long *p, int n) { for (int i = 0; i <= n; i++) p[i] = -1; }
KERNEL void clear_pairs(struct pair *p, struct pair *end) { for (; p != end; p++) p->first = p->second = 0; }
KERNEL void copy_down(short *restrict to, const short *restrict from, unsigned long n) { while (n--) to[n] = from[n]; }
KERNEL void shift_up(short *p, int n) { for (int i = n; i > 0; i--) p[i] = p[i - 1]; }
KERNEL void smear(short *p, int n) { for (int i = 0; i < n; i++) p[i + 1] = p[i]; }
KERNEL long length(const char *s) { const char *p = s; while (*p) p++; return p - s; }
KERNEL int ones(unsigned long w) { int n = 0; for (; w; w &= w - 1) n++; return n; }
KERNEL long odd_part(long x, int *twos) { while (!(x & 1)) x >>= 1, ++*twos; return x; }
KERNEL int top_zeros(unsigned x) { int n = 0; for (; !(x & 0x80000000); x <<= 1) n++; return n; }
KERNEL unsigned may_spin(unsigned x) { for (;; x >>= 1) if (x & 1) return x; }

KERNEL unsigned long squares(unsigned long n) {
    unsigned long sum = 0;
    for (unsigned long i = 0; i < n; i++) sum += i * i;
    return sum;
}

int main(void) {
    static long longs[4];
    static struct pair pairs[] = {{1, 2}, {3, 4}, {5, 6}};
    static short from[] = {1, 2, 3, 4}, to[4];
    clear(longs, 2), clear_pairs(pairs, pairs + 2), copy_down(to, from, 3), shift_up(from, 3);
    CHECK(longs[2] == -1 && longs[3] == 0 && pairs[1].second == 0 && pairs[2].first == 5);
    CHECK(to[0] == 1 && to[2] == 3 && to[3] == 0 && from[1] == 1 && from[3] == 3);
    smear(to, 3);
    CHECK(to[3] == 1 && length("") == 0 && length("four") == 4 && ones(0) == 0 && ones(0x8000000000000013) == 4);
    int twos = 0;
    CHECK(odd_part(-96, &twos) == -3 && twos == 5 && odd_part(-__LONG_MAX__ - 1, &twos) == -1 && twos == 68);
    CHECK(top_zeros(1) == 31 && top_zeros(0x40000001) == 1 && top_zeros(-1) == 0 && may_spin(40) == 5);
    CHECK(squares(0) == 0 && squares(4) == 14 && squares(5000000) == 4773166019248396768u);
}
