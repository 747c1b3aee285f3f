int calls;
int bcmp(const void *a, const void *b, unsigned long size) { return 9; }
void *alloca(unsigned long size) { return 0; }
void _exit(int status) { calls++; }
double roundeven(double x) { return calls++; }
