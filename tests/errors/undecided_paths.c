// A path that an optimizer could rule out is no ground for a warning.
// flags: -Wall -Wextra -Wnull-dereference -Wformat-signedness -std=c2x
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int get(void), table[4];
void use(const void *);
static const _Bool features[] = {1, 0};
static int is_valid(int index) { return index >= 0 && index < 4; }
static int is_empty(const char *text) { return !text || !*text; }
static void stop_at(int index) { if (index == 4) exit(0); }

int guarded_index(void) { int index = -1; if (!is_valid(index)) return 0; return table[index]; }
int guarded_pointer(void) { const char *text = NULL; if (is_empty(text)) return 0; return *text + strlen(text); }
void guarded_size(void) { char bytes[4] = ""; if (__builtin_object_size(bytes, 0) >= 8) memset(bytes, 0, 8); use(bytes); }
int by_feature(void) { int value; if (features[0]) value = get(); return value; }
void stopped(void) { for (int i = 0; i <= 4; i++) { stop_at(i); table[i] = get(); } }
int ordered(int a, int b) { int sign; if (a < b) sign = -1; else if (a == b) sign = 0; else if (a > b) sign = 1; return sign; }
int parity(unsigned a) { int value; if (a & 1) value = get(); else if (!(a & 1)) value = 2; return value; }
__attribute__((nonnull)) int asserted(int *pointer) { assert(pointer); assert(pointer != NULL); return *pointer; }
int variadic(int count, ...) { va_list list; va_start(list, count); int first = va_arg(list, int); va_end(list); return first; }
void narrow(short number, char letter) { printf("%hx %02hhx %hhu %lc", number, letter, 200, L'a'); }

int after_the_guard(void) {
    int index = -1;
    if (is_valid(index)) get();
    return table[index]; // warning: the index -1 is outside
}

int with_a_gap(int a) {
    int value;
    if (a < 0) value = get(); else if (a > 0) value = 1;
    return value; // warning: may be used uninitialized
}

int unrelated(int a, int b) {
    int value;
    if (a & 1) value = get(); else if (b & 1) value = 1;
    return value; // warning: may be used uninitialized
}

__attribute__((nonnull)) int tested(int *pointer) {
    assert(pointer);
    return pointer ? *pointer : 0; // warning: is compared with null
}

void copy(const char *text) {
    char *enough = malloc(strlen(text) + 1), *tight = malloc(strlen(text));
    use(strcpy(enough, text));
    use(strcpy(tight, text)); // warning: not for its terminator
}

void wide(int number) { printf("%x", number); } // warning: expects 'unsigned int'
