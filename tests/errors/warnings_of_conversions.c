// flags: -O2 -Wall -Wextra -Wconversion -Wdouble-promotion -Wcast-qual -Wcast-align=strict -Wwrite-strings -Wbad-function-cast
enum fruit { APPLE };
enum color { RED };
struct bits { unsigned three : 3; };
struct __attribute__((packed)) packed { char c; int i; };
char c; unsigned char byte; int i, *ip; unsigned u; long l; float f; double d; void *any;
int count(void), print(const char *, ...);

void numbers(struct bits *bits, void (*take)(short)) {
    c = c + 1;
    c += 1;
    c = i + 1; // warning: from 'int' to 'char' may change the value
    byte = i & 0xff;
    byte = u >> 24;
    byte = i ? 1 : 2;
    byte = u ? 1 : i; // warning: may change the value
    u = -1; // warning: changes the sign
    u = u + i; // warning: may change the sign
    u = u + 1;
    f = 0.5;
    f = 0.1; // warning: changes the value
    f = i; // warning: may change the value
    d = i;
    i = 2.0;
    i = d; // warning: may change the value
    d = f * 2.0; // warning: promoted to 'double'
    print("", f); // warning: promoted to 'double'
    bits->three = u & 7;
    bits->three = u; // warning: bit-field of 3 bits may change
    bits->three = 8; // warning: 8 does not fit
    take(l); // warning: may change the value
#pragma GCC diagnostic warning "-Warith-conversion"
    c = c + 1; // warning: may change the value
}

enum fruit enums(enum color color) {
    if (color) return APPLE;
    return RED; // warning: 'enum color' is converted to 'enum fruit'
}

void pointers(const char *text, char **list, struct packed *packed, const int (*rows)[2]) {
    any = (char *)text; // warning: discards a qualifier
    any = (const char **)list; // warning: behind a pointer that is not 'const'
    text = *(const char *const *)list;
    ip = (int *)*list; // warning: stricter alignment
    ip = (int *)any;
    *list = "literal"; // warning: makes a string literal writable
    text = "literal";
    any = rows; // warning: discards a qualifier
    d = (double)count(); // warning: another kind of value
    l = (long)count();
    ip = &packed->i; // warning: 'i' is packed
    any = &packed->i;
    i = *(int *)&f; // warning: breaks the rules of aliasing
    u = *(unsigned *)&i;
}

void (*generic)(void) = (void (*)(void))count;
long (*other)(int) = (long (*)(int))count; // warning: changes how the function is called
unsigned (*alike)(void) = (unsigned (*)(void))count;
