// Each argument names a way to write past a buffer. A second one says how many bytes are written.
#define _GNU_SOURCE
#include <alloca.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define APART __attribute__((noinline))

static char text[256];
static size_t length;

APART static void fill(volatile char *buffer) {
    for (size_t i = 0; i < length; i++) buffer[i] = 'x';
}

APART static void array(void) { char buffer[16]; fill(buffer); }
APART static void small(void) { int number; fill((char *)&number); }
APART static void dynamic(void) { fill(alloca(length < 16 ? length : 16)); }

APART static void indexed(void) {
    volatile char buffer[16];
    for (size_t i = 0; i < length; i++) buffer[i] = 'x';
    getpid();
}

APART static void copy(void) { char buffer[16]; puts(memcpy(buffer, text, length + 1)); }
APART static void format(void) { char buffer[16]; sprintf(buffer, "%s.", text); puts(buffer); }
APART static void address(void) { char buffer[16]; puts((&strcpy)(buffer, text)); }
APART static void heap(void) { puts(strcpy(malloc(16), text)); }

APART static void member(void) {
    static struct { char name[16], rest[200]; } record;
    __auto_type volatile pointer = &record;
    puts(strcpy(pointer->name, text));
}

// An array at the end of a struct may be longer than it says.
APART static void trailing(void) {
    struct { int count; char bytes[1]; } *volatile record = malloc(sizeof text + 8);
    puts(strcpy(record->bytes, text));
}

#define WAY(name) {#name, name}

int main(int count, char **arguments) {
    static const struct { const char *name; void (*run)(void); } ways[] = {
        WAY(array), WAY(small), WAY(dynamic), WAY(indexed), WAY(copy),
        WAY(format), WAY(address), WAY(heap), WAY(member), WAY(trailing),
    };
    length = atoi(arguments[2]);
    memset(text, 'x', length);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (!strcmp(arguments[1], ways[i].name)) ways[i].run();
    _exit(0);
}
