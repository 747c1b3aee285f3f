// gdb finds no thread-local data under qemu, whatever the compiler.
// targets: host
_Thread_local int shared = 4;
static _Thread_local long own[2];

int main(void) {
    own[1] = shared + 1;
    return own[1] != 5; // stop:
    // gdb: print shared => = 4
    // gdb: print own => {0, 5}
}
