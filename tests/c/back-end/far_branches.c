// A body longer than the shortest branches reach: 32 KiB for AArch64's bit tests, and 128 KiB for
// SPARC's tests of a register.

volatile long sink;

#define S4 sink = i; sink = i; sink = i; sink = i;
#define S32 S4 S4 S4 S4 S4 S4 S4 S4
#define S256 S32 S32 S32 S32 S32 S32 S32 S32
#define S2K S256 S256 S256 S256 S256 S256 S256 S256

__attribute__((noinline)) long run(long i, long mask) {
    long rounds = 0;
    do {
        if (i & mask) { S2K S2K S2K S2K S2K S2K S2K S2K S2K S2K S2K S2K S2K S2K S2K S2K S2K }
        rounds++;
    } while (--i);
    return rounds;
}

int main(void) { return run(5, 2) != 5 || sink != 2; }
