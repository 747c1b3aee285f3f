/* For AArch64, without the C library, whose start files would turn the checks off. Takes every kind
   of indirect branch, and then the stray one that its argument names. Exits with 0 unless stopped. */
#define APART __attribute__((noipa))

static void leave(long status) {
    register long code __asm__("x0") = status, call __asm__("x8") = 93;
    __asm__ volatile("svc 0" : : "r"(code), "r"(call));
}

APART static void land(void) { leave(0); }
APART static int step(int x) { return x + 1; }
APART static int through(int (*function)(int), int x) { return function(x); }
APART static void *caller(void) { return __builtin_return_address(0); }

APART static int table(int x) {
    switch (x) {
    case 0: x = step(x);
    case 1: x = step(x) * 2;
    case 2: x = step(x) * 3;
    case 3: x = step(x) * 4;
    case 4: x = step(x) * 5;
    case 5: x = step(x) * 6;
    }
    return x;
}

APART static int labels(int x) {
    static void *to[] = {&&first, &&second};
    goto *to[x];
first: return step(4);
second: return 7;
}

APART static void overwrite_saved(void) { ((void *volatile *)__builtin_frame_address(0))[1] = land; }
APART static void overwrite_link(void *to) { __asm__ volatile("mov x30, %0" : : "r"(to)); }

void unmarked(void);
__asm__("unmarked: ret");

__attribute__((used)) static void run(char way) {
    if (through(step, 1) != 2 || table(5) != 36 || table(4) != 156 || labels(0) + labels(1) != 12) leave(1);
    if ((unsigned long)caller() >> 48) leave(1);
    if (way == 'c') ((void (*volatile)(void)){unmarked})();
    if (way == 's') overwrite_saved();
    if (way == 'l') overwrite_link(land);
    leave(way == 's' || way == 'l');
}

__asm__(".globl _start; _start: hint 34; ldr x0, [sp, 16]; ldrb w0, [x0]; bl run");
