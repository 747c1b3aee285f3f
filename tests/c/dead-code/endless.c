// Cycles that are not known to end stay: each child is still running when its timer fires.
// flags: -ffinite-loops
// look: -O2
// in: empty_for
// lacks: return
// in: goto_cycle
// lacks: return
// in: irreducible
// lacks: return
// look: -O2 -fkeel-dump=dead-code
// has: is live: it controls...closes a cycle that is not known to end

#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((noinline)) void empty_for(int x) { for (;;); }

__attribute__((noinline)) void goto_cycle(int x) {
again:
    x++;
    goto again;
}

__attribute__((noinline)) void irreducible(int x) {
    unsigned n = 0;
    if (x) goto second;
first:
    n += 2;
second:
    n *= 3;
    goto first;
}

// These two have a way out, which is never taken for an odd `x`.
__attribute__((noinline)) void goto_cycle_with_exit(int x) {
again:
    x = (unsigned)x * 3;
    if (x) goto again;
}

__attribute__((noinline)) void irreducible_with_exit(int x) {
    if (x & 2) goto second;
first:
    x ^= 4;
second:
    x = (unsigned)x * 5;
    if (x) goto first;
}

__attribute__((noinline)) void guarded(int x) { if (x) for (;;); }

static int never_ends(void (*run)(int)) {
    pid_t child = fork();
    if (child == 0) {
        struct itimerval soon = {.it_value = {.tv_usec = 20000}};
        setitimer(ITIMER_VIRTUAL, &soon, 0);
        run(1);
        _exit(0);
    }
    int status;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGVTALRM;
}

int main(void) {
    guarded(0);
    return !(never_ends(empty_for) && never_ends(goto_cycle) && never_ends(irreducible) && never_ends(guarded)
             && never_ends(goto_cycle_with_exit) && never_ends(irreducible_with_exit));
}
