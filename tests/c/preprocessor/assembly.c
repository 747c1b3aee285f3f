// In assembly, `$` is no part of a name, and a `#` that starts no directive is a comment.
// look: -E -P -x assembler-with-cpp
// has: mov $5, %eax
// then: # not a directive
#ifdef __ASSEMBLER__
#define FIVE 5
mov $FIVE, %eax
# not a directive
#else
int main(void) {}
#endif
