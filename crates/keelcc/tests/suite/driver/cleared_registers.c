/* Prints which of eight registers come back from a function as zero: four that it uses and four that
   it does not; of each, two general and two vector ones; of each, one for arguments and one not. */
int printf(const char *, ...);

#ifdef __x86_64__
#define USED "r8", "r10", "xmm5", "xmm9"
#define EACH(general, vector) general(r8, 0) general(r10, 8) vector(xmm5, 16) vector(xmm9, 24) \
    general(r9, 32) general(r11, 40) vector(xmm6, 48) vector(xmm10, 56)
#define LOAD(name, offset) "movq " #offset "(%rbx), %" #name "\n"
#define STORE(name, offset) "movq %" #name ", " #offset "(%rbx)\n"
__asm__("probe: push %rbx; mov %rsi, %rbx\n" EACH(LOAD, LOAD) "call *%rdi\n" EACH(STORE, STORE) "pop %rbx; ret");
#else
#define USED "x5", "x10", "v5", "v20"
#define EACH(general, vector) general(x5, 0) general(x10, 8) vector(d5, 16) vector(d20, 24) \
    general(x6, 32) general(x11, 40) vector(d6, 48) vector(d21, 56)
#define LOAD(name, offset) "ldr " #name ", [x19, " #offset "]\n"
#define STORE(name, offset) "str " #name ", [x19, " #offset "]\n"
__asm__("probe: stp x19, x30, [sp, -16]!; mov x19, x1\n" EACH(LOAD, LOAD) "blr x0\n" EACH(STORE, STORE)
        "ldp x19, x30, [sp], 16; ret");
#endif
long probe(long (*function)(void), long *registers);

#define BODY { __asm__ volatile("" : : : USED); return 7; }
long by_option(void) BODY
__attribute__((zero_call_used_regs("skip"))) long exempt(void) BODY
__attribute__((zero_call_used_regs("all-gpr"))) long marked(void) BODY

int main(void) {
    long (*functions[])(void) = {by_option, exempt, marked};
    for (int i = 0; i < 3; i++) {
        long registers[8] = {1, 1, 1, 1, 1, 1, 1, 1};
        printf("%ld ", probe(functions[i], registers));
        for (int j = 0; j < 8; j++) printf("%ld", registers[j]);
        printf("\n");
    }
}
