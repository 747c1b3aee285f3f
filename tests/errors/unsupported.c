// What is not implemented is refused by name, and never compiled to something else.
_Imaginary float upward; // error: the type '_Imaginary' is not supported
register struct { long first; } pinned asm("rbx"); // error: must be a scalar
__attribute__((vector_mask)) void wide(void); // error: is not supported

void outer(int n) {
    struct { int items[n]; } (*varying)(void); // error: a result of variable size is not supported
    __builtin_apply_args(); // error: the built-in function '__builtin_apply_args' is not supported
}
