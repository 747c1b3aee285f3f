/* Prints how many registers hold the stack protector's secret in a guarded function, and after it. */
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <ucontext.h>

#define UNGUARDED __attribute__((no_stack_protector, noipa))

#if defined __x86_64__
#define STOP() __asm__ volatile("int3")
#define REGISTERS(context) (context)->uc_mcontext.gregs
#elif defined __aarch64__
#define STOP() __asm__ volatile("brk 0")
#define REGISTERS(context) (context)->uc_mcontext.regs
#else
#define STOP() __asm__ volatile("illtrap 0")
#define REGISTERS(context) ((struct sigcontext *)(context))->sigc_regs.u_regs
#endif

static volatile int found;
static sigjmp_buf back;

/* The C library makes the secret of the kernel's random bytes, less the first. */
UNGUARDED static void count(int signal, siginfo_t *info, void *data) {
    ucontext_t *context = data;
    for (unsigned i = 0; i < sizeof REGISTERS(context) / sizeof(long); i++)
        found += !memcmp((char *)&REGISTERS(context)[i] + 1, (char *)getauxval(AT_RANDOM) + 1, 7);
    siglongjmp(back, 1);
}

__attribute__((noipa)) static void guarded(int stops) { if (stops) STOP(); }

UNGUARDED static int holders(int is_inside) {
    found = 0;
    if (!sigsetjmp(back, 1)) {
        guarded(is_inside);
        STOP();
    }
    return found;
}

UNGUARDED int main(void) {
    struct sigaction action = {.sa_sigaction = count, .sa_flags = SA_SIGINFO};
    sigaction(SIGTRAP, &action, 0);
    sigaction(SIGILL, &action, 0);
    int inside = holders(1);
    printf("%d %d\n", inside, holders(0));
}
