// Counts add up over threads and forks, and survive `exit`.
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *argument) {
    volatile int odd = 0;
    for (int i = 0; i < 100000; i++)
        if (i % 2)
            odd++;
    return argument;
}

static void leave(int status) {
    if (status >= 0)
        exit(status);
}

__attribute__((constructor)) static void first(void) { work(0); }
__attribute__((destructor)) static void last(void) { work(0); }

int main(void) {
    for (int i = 0; i < 3; i++) {
        if (fork() == 0) {
            work(0);
            leave(0);
            abort();
        }
        wait(0);
    }
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], 0, work, 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], 0);
    return 0;
}
