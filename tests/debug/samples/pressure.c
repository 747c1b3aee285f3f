// More values than registers across calls, narrow types, and branches that become selects.
volatile long input = 5, sink;

__attribute__((noinline)) static long stir(long value, unsigned char turn) {
    signed char low = value * 37;
    unsigned short middle = value * 1021 + turn;
    _Bool is_odd = value & 1;
    long mixed = low;
    if (is_odd)
        mixed = middle;
    sink = mixed;
    return mixed + low - turn;
}

static inline int larger(int first, int second) {
    int best = first;
    if (second > best)
        best = second;
    return best;
}

int main(void) {
    long a = input, b = input + 1, c = input * 3, d = input - 9, e = input << 4;
    long f = input ^ 77, g = -input, h = input * input, k = input + 100, m = input / 2;
    float share = input * 0.25f;
    int most = 0;
    int round = input - 3;
    while (round > 0) {
        a += stir(b, round);
        b ^= stir(c + d, 200);
        c -= e;
        d = stir(f, g) + h;
        share += k;
        most = larger(most, d);
        e += m;
        f = a - k;
        g += most;
        round--;
    }
    sink = a + b + c + d + e + f + g + h + k + m + share;
    return 0;
}
