/* One of everything that an object file can define. */
#include <assert.h>
#include <stdio.h>
#include <string.h>

int zeros[1000];
int tentative;
const int table[] = {1, 2, 3};
const int *const pointers[] = {table + 2, &tentative};
char sparse[4096] = {[100] = '"', [4000] = '\\'};
_Alignas(256) char aligned = 1;
const char *tail = "a string that ends in main" + 22;
__thread int thread_zero;
static __thread long thread_data = 5;

__attribute__((section("entries"), used)) static int entry = 42;
extern int __start_entries[];

__attribute__((weak)) int replaceable(void) { return 1; }
__attribute__((weak)) int absent(void);
__attribute__((visibility("hidden"), cold)) int rare(void) { return 2; }
int other_name(void) __attribute__((alias("rare")));

static int (*resolve(void))(void) { return rare; }
int chosen(void) __attribute__((ifunc("resolve")));

__attribute__((constructor(200))) static void second(void) { puts("second"); }
__attribute__((constructor(101))) static void first(void) { puts("first"); }
__attribute__((destructor)) static void last(void) { puts("last"); }

int jump(int which) {
    static void *const addresses[] = {&&one, &&two};
    static const int distances[] = {&&one - &&one, &&two - &&one};
    goto *(which < 2 ? addresses[which] : &&one + distances[which - 2]);
one:
    return 1;
two:
    return 2;
}

int main(void) {
    assert(zeros[999] == 0 && *pointers[0] == 3 && pointers[1] == &tentative);
    assert(sparse[100] == '"' && sparse[4000] == '\\' && strlen(sparse) == 0);
    volatile unsigned long address = (unsigned long)&aligned;
    assert(address % 256 == 0 && __start_entries[0] == 42);
    assert(thread_zero++ == 0 && thread_data++ == 5);
    assert(replaceable() == 1 && !absent && other_name() == 2 && chosen() == 2);
    for (volatile int which = 0; which < 4; which++)
        assert(jump(which) == which % 2 + 1);
    puts(tail);
}
