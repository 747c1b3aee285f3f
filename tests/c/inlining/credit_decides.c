// Two callees of one size, and a budget for one: the call that gets the address of a local wins.
// Without the credit the two tie, and the first takes the budget.
// look: -O2 -finline-limit=1000 -fopt-info-all
// has: inlined 'on_local' into 'caller'...[weight 255]
// has: did not inline 'on_shared' into 'caller', as the budget is spent...[weight 0]
// look: -O2 -finline-limit=1000 -fopt-info-all -fno-keel-local-credit
// has: inlined 'on_shared' into 'caller'
// has: did not inline 'on_local' into 'caller', as the budget is spent

#define FOUR(k) STEP(k) STEP(k + 1) STEP(k + 2) STEP(k + 3)
#define SIXTEEN(k) FOUR(k) FOUR(k + 4) FOUR(k + 8) FOUR(k + 12)
#define BODY SIXTEEN(0) SIXTEEN(16) SIXTEEN(32) SIXTEEN(48) return h;
#define STEP(k) h = (h ^ p[k]) * 31u;

unsigned on_shared(const unsigned *p, unsigned h) { BODY }
unsigned on_local(const unsigned *p, unsigned h) { BODY }

__attribute__((noinline)) unsigned caller(const unsigned *shared, int rounds) {
    unsigned local[64], h = 0;
#undef STEP
#define STEP(k) local[k] = rounds;
    SIXTEEN(0) SIXTEEN(16) SIXTEEN(32) SIXTEEN(48)
    for (int i = 0; i < rounds; i++)
        for (int j = 0; j < rounds; j++)
            h = on_local(local, on_shared(shared, h));
    return h;
}

int main(void) {
    unsigned twos[64], h = 0;
    for (int i = 0; i < 64; i++) twos[i] = 2;
    for (int i = 0; i < 8 * 64; i++) h = (h ^ 2) * 31u;
    return caller(twos, 2) != h;
}
