/* Names the callers, through frames of each shape, up to main. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <string.h>

#define FRAME __attribute__((noinline))

volatile int number = 40;
void *volatile escaped;

FRAME int report(void) {
    void *addresses[16];
    int count = backtrace(addresses, 16);
    Dl_info info;
    for (int i = 0; i < count && dladdr(addresses[i], &info) && info.dli_sname; i++)
        if (puts(info.dli_sname), strcmp(info.dli_sname, "main") == 0)
            break;
    return number;
}

FRAME int aligned(void) {
    _Alignas(128) char buffer[300];
    escaped = buffer;
    return report() + number;
}

FRAME int dynamic(int size) {
    char buffer[size];
    escaped = buffer;
    return aligned() + number;
}

FRAME int saves_registers(void) {
    int a = number, b = number, c = number, d = number;
    if (a == 0)
        return b;
    return (dynamic(a) + a) * b / c - d;
}

int main(void) { return saves_registers() == 0; }
