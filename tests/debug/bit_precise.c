// targets: x86_64 aarch64
int main(void) {
    _BitInt(7) small = -3;
    unsigned _BitInt(100) wide = 1uwb;
    return small + wide + 2; // stop:
    // gdb: print small => = -3
    // gdb: whatis wide => type = unsigned _BitInt(100)
}
