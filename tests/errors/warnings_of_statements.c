// flags: -Wall -Wextra -Wswitch-default -Wjump-misses-init
enum fruit { APPLE, PEAR };
int use(int);
#define BOTH(a) use(a); use(a)
#define WRAPPED(a) do { use(a); use(a); } while (0)

void layout(int a, int b) {
    if (a) // warning: controls only one statement
        use(1);
        use(2);
    if (a)
        use(1);
    use(2);
    while (use(a)); // warning: controls only one statement
        use(3);
    if (a) use(1); use(2); // warning: controls only one statement
    if (a) BOTH(1); // warning: 'BOTH' is several statements
    if (a) WRAPPED(1);
    if (a) // warning: belongs to the inner 'if'
        if (b) use(1);
        else use(2);
    if (a) {
        if (b) use(1);
        else use(2);
    }
    if (a) use(1);
    else; // warning: whole body of the 'else'
}

void switches(enum fruit fruit, _Bool flag, unsigned char byte) {
    switch (fruit) { // warning: has no default
    case APPLE: case PEAR: break;
    case 7: break; // warning: 7 is no enumerator
    }
    switch (flag) { case 0: case 1: default: break; } // warning: on a truth value
    switch (flag) { case 0: default: break; }
    switch (byte) {
        use(0); // warning: never runs
    case 255: break;
    case 256: break; // warning: outside the range
    default: break;
    }
}

int jumps(int a) {
    if (a == 1) goto out; // warning: skips the initializer of 'first'
    int first = use(0);
    if (a == 2) goto out;
    switch (a) {
    case 3:;
        int second = first;
        return second;
    default: break; // warning: skips the initializer of 'second'
    }
out:
    return 0;
}

struct point { int x, y; };
struct line { struct point from, to; };
struct __attribute__((designated_init)) options { int verbose; };
struct line flat = {1, 2, 3, 4}; // warning: put braces around
struct line cleared = {0}, designated = {.from = {1}};
struct point half = {1}; // warning: 'y' gets no initializer
struct point again = {.x = 1, .x = 2}; // warning: replaces an earlier
struct options positional = {1}; // warning: asks for designators
struct options named = {.verbose = 1};

#pragma GCC diagnostic ignored "-Woverride-init"
int effects(void) {
    struct point quiet = {.x = 1, .x = 2};
    struct point lost = {.x = use(1), .x = 2}; // warning: replaces an earlier
    return quiet.x + lost.x;
}

__attribute__((noreturn)) void returns(int a) {
    if (a) return; // warning: declared 'noreturn'
    for (;;) {}
}
__attribute__((noreturn)) void ends(void) { use(0); } // warning: reaches the end
