// targets: x86_64
int main(void) {
    _Float16 half = 1.5;
    _Decimal32 small = -1.25df;
    _Decimal128 large = 19.90dl;
    return half > 2 || small > large; // stop:
    // gdb: print half => = 1.5
    // gdb: print small => = -1.25
    // gdb: print large => = 19.90
}
