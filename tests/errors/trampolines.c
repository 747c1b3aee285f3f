// flags: -Wtrampolines -Wall -finstrument-functions
void take(int (*)(void));

void outer(int n) {
    int late;
    int called(void) { return n + late; }
    int plain(void) { return 1; }
    int indirect(void) { return called(); } // warning: the address of 'indirect' is a trampoline
    late = 1;
    take(plain);
    take(indirect);
}
