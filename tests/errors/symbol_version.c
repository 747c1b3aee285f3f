// The attribute cannot choose the version that a reference binds to.
__attribute__((symver("api@OLD"))) int elsewhere(void); // error: 'elsewhere' has 'symver', which needs a definition
__attribute__((symver("other@OLD"))) int idle(void);
int user(void) { return elsewhere(); }
