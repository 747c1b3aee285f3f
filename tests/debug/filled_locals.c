// A local that is filled before its declaration is known to the debugger all the same.
// flags: -ftrivial-auto-var-init=pattern
int main(int count, char **words) {
    switch (count) {
        unsigned skipped;
    default:
        return skipped == 0; // stop:
        // gdb: print/x skipped => = 0xfefefefe
    }
}
