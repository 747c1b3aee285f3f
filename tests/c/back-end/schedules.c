// Memory, flags and fixed registers in long blocks: the same answer under any legal schedule.
// seeds: 100
// prints: bfd189d37c3a1108
#include <stdio.h>

struct state { unsigned words[8]; unsigned char bytes[8]; double real; };

__attribute__((noinline)) unsigned long stir(struct state *a, struct state *b, unsigned n) {
    unsigned local[4] = {n, a->words[1], b->words[2], 7};
    a->words[n & 7] += b->words[3] >> (n & 15);
    b->bytes[1] = a->words[3] < b->words[4];
    local[n & 3] ^= a->bytes[1];
    unsigned quotient = a->words[5] / (n | 1), rest = b->words[6] % (local[1] | 1);
    a->words[4] = quotient > rest ? local[0] : local[2];
    b->words[5] = (int)a->words[4] < 0 ? rest : quotient << (rest & 7);
    a->real = a->real / 3 + (b->real < local[3] ? b->words[4] : a->bytes[n & 7]);
    ((unsigned char *)b->words)[n & 31 ^ (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? 3 : 0)] = local[3] + (a->real > 100);
    unsigned long wide = ((unsigned __int128)a->words[2] * 0x9e3779b97f4a7c15) >> 64;
    b->words[6] = b->words[6] * 33 + a->words[0] + wide;
    return wide + a->words[6] + b->bytes[1] + (unsigned long)b->real;
}

int main(void) {
    struct state a = {{1, 2, 3, 4, 5, 6, 7, 8}, {9, 10}, 1.5}, b = a;
    unsigned long hash = 0;
    for (unsigned n = 0; n < 500; n++)
        hash = hash * 31 + stir(n % 3 ? &a : &b, n % 5 ? &a : &b, n * 2654435761u);
    printf("%lx\n", hash);
}
