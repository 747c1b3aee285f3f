// flags: -Wtrampolines
void take(int (*)(void));

void outer(int n) {
    int called(void) { return n; }
    int plain(void) { return 1; }
    int indirect(void) { return called(); } // warning: the address of 'indirect' is a trampoline
    take(plain);
    take(indirect);
}
