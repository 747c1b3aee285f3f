// flags: --target=x86_64-linux-gnu
register long unnamed; // error: invalid storage class
register long given asm("r12") = 1; // error: cannot have an initializer
register long pinned asm("rbx");
register char *stack asm("rsp");

void misuse(void) {
    long *address = &pinned; // error: the address of a register variable
    stack -= 16; // error: giving a value to the register '%rsp'
    asm("" : "=m"(pinned)); // error: cannot be an operand in memory
}
