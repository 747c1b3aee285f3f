/* Has no floats, but all that usually goes through vector registers. */
#include <stdarg.h>

#define APART __attribute__((noipa))
struct big { long words[9]; char tail[7]; };
struct pair { long first, second; };

APART static long by_value(long a, long b, long c, long d, long e, long f, long g, struct pair pair, struct big big) {
    return g + pair.second + big.words[8] + big.tail[6];
}

APART static long total(int count, ...) {
    va_list list, copy;
    va_start(list, count);
    va_copy(copy, list);
    long sum = 0;
    while (count--) sum += va_arg(copy, long);
    return sum;
}

APART static void add(int *restrict to, const int *from) { for (int i = 0; i < 64; i++) to[i] += from[i]; }
APART static void swap(struct pair *a, struct pair *b) { struct pair held = *a; *a = *b; *b = held; }
APART static void fill(long *to) { to[0] = to[1] = to[2] = to[3] = 0; }
APART static int count(unsigned long bits) { return __builtin_popcountl(bits); }
APART static __int128 square(__int128 *wide) { return *wide * *wide; }

#ifdef __x86_64__
__attribute__((ms_abi))
#endif
APART static long foreign(long a) { return total(1, a) + 1; }

int main(void) {
    struct big big = {.words[8] = 4, .tail[6] = 5}, other = big;
    struct pair a = {1, 2}, b = {3, 4};
    int sums[64] = {0}, ones[64] = {[0 ... 63] = 1};
    __int128 wide = 3;
    swap(&a, &b), add(sums, ones), fill(other.words);
    return by_value(0, 0, 0, 0, 0, 0, 1, a, other) != 14 || sums[63] != 1 || count(7) != 3 || square(&wide) != 9
        || total(9, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L) != 45 || foreign(2) != 3;
}
