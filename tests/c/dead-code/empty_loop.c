// The loop goes, and the choice that it sits in stays. The conservative mode keeps the loop.
// look: -O2 -fopt-info-all
// has: removed a loop that nothing live depends on
// in: choose
// lacks: 1000
// lacks: branch
// has: select
// look: -O1
// in: choose
// has: 1000
// look: -O2 -fno-keel-control-dependence -fkeel-disable=replace-loops
// in: choose
// has: 1000

__attribute__((noinline)) int choose(int b, int j) {
    if (b) {
        for (int i = 0; i < 1000; ++i);
        j = 0;
    }
    return j;
}

int main(void) { return choose(1, 7) != 0 || choose(0, 7) != 7; }
