// Runs a function with a huge frame on a small stack, below which lie a few unmapped pages and then
// other memory. It prints whether the function faulted on those pages, or leapt over them.
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STACK = 256 << 10, BELOW = 1 << 20, LEAP = 600000 };

static char *guard;
static long page;
static volatile long leap = LEAP;
static char signal_stack[1 << 16];

__attribute__((noinline)) static void touch(volatile char *buffer) { *buffer = 1; }
__attribute__((noinline)) static void fixed(void) { char buffer[LEAP]; touch(buffer); }
__attribute__((noinline)) static void dynamic(void) { touch(alloca(leap)); }

// Frames that fit must work as ever, at sizes around the step between probes.
#define FITS(size) \
    __attribute__((noinline)) static long fits_##size(long a, long b, long c, long d, long e) { \
        char buffer[size], *more = alloca(a); \
        touch(buffer), touch(more); \
        return buffer[0] + more[0] + a + b + c + d + e; \
    } \
    __attribute__((noinline)) static long plain_##size(long a, long b) { \
        char buffer[size]; \
        touch(buffer); \
        return buffer[0] + a * b; \
    }
FITS(600) FITS(2040) FITS(4096) FITS(70000)
#define CHECK(size) (fits_##size(leap / 100, 1, 2, 3, 4) == 6012 && plain_##size(leap, 2) == 1200001)

static void on_fault(int signal, siginfo_t *info, void *context) {
    char *address = info->si_addr;
    _exit(address >= guard && address < guard + page ? write(1, "stopped\n", 8) != 8 : 2);
}

static void *run(void *way) {
    sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, 0);
    if (!(CHECK(600) && CHECK(2040) && CHECK(4096) && CHECK(70000))) _exit(3);
    strcmp(way, "fixed") ? dynamic() : fixed();
    puts("leapt");
    return 0;
}

int main(int count, char **arguments) {
    page = sysconf(_SC_PAGESIZE);
    char *memory = mmap(0, BELOW + page + STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    guard = memory + BELOW;
    mprotect(guard, page, PROT_NONE);
    sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK}, 0);
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, guard + page, STACK);
    return pthread_create(&thread, &attributes, run, arguments[1]) || pthread_join(thread, 0);
}
