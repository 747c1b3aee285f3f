// An error names its line and column, and shows the line with the token marked.
// has: snippet.c:5:25: error: 'missing' is undeclared
// then: 5 | int main(void) { return missing; }
// then: ^^^^^^^
int main(void) { return missing; }
