// The back end's refusal names the statement.
void f(__int128 wide) {
    asm("" : : "r"(wide)); // error: a 128-bit operand of inline assembly in registers is not supported
}
