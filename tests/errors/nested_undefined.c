void outer(void) {
    auto void inner(void); // error: the nested function 'inner' is declared, but never defined
    inner();
}
