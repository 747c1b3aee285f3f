// Builds with -Werror rely on gcc's saying nothing here.
// flags: -Wall -Wextra -Wshadow
#include <stdarg.h>
#include <stdlib.h>
#include <strings.h>
#define SAME(a, b) ((a) == (b) || !__builtin_strcmp(a, b))
int use(int);

int same(const char *text) { return SAME(text, "one"); }
int bare(const char *text) { return text == "one"; } // warning: compares addresses

int after_return(void) {
    int unset;
    return 0;
    return use(unset);
}

int switched_off(int n) {
    int unset;
    if (0 && n) return use(unset);
    return 0;
}

int entered_below(int n) {
    int last;
    goto start;
    do {
        use(last);
    start:
        last = n--;
    } while (n);
    return 0;
}

int plainly(void) {
    int unset;
    return use(unset); // warning: 'unset' is used uninitialized
}

struct small { unsigned bits : 4; };
int never_negative(size_t n, int i, struct small *s) {
    return (n < abs(i)) + (n < labs(i)) + (n < (i > 0 ? i : 0)) + (n < i * i) + (n < s->bits * 4) + (n < ffs(i));
}
int may_be_negative(size_t n, int i) { return n < i * 4; } // warning: different signs
int magnitude(size_t n, int i) { return (n < (i < 0 ? -i : i)) + (n < (i >= 0 ? i : -i)) + (n < (i < 1 ? 1 : i)); }
int least(size_t n, int i) { return n < (i < 0 ? i : 0); } // warning: different signs
int greater(size_t n, int i, int j) { return n < (i > j ? i : j); } // warning: different signs

int hides_the_library_s(int uint) { return uint; }
int own;
int hides_our_own(int own) { return own; } // warning: shadows

int in_a_case(int choice) {
    int unset;
    switch (choice) {
    case 1:
        return unset; // warning: 'unset' is used uninitialized
    }
    return 0;
}

int also_after_return(void) {
    int unset;
    return use(unset); // warning: 'unset' is used uninitialized
    use(unset);
}

int first_extra(int named, ...) {
    va_list list;
    va_start(list, named);
    int value = va_arg(list, int);
    va_end(list);
    return value;
}

#ifdef __x86_64__
__attribute__((naked)) int returns_by_itself(void) { __asm__("ret"); }
#endif

int overflows_field(int is_old, size_t length) { return 100 - (is_old == 1) < length; }

int sums(size_t n, int i, int j, unsigned char c, unsigned short h) {
    return (n < abs(i) + abs(i + 1)) + (n < c / h) + (n < c % i) + (n < (1 << i)) + (n < (c ?: h)) + (n < (j = c));
}
int long_choice(size_t n, int i) {
    return n < (i == 1 ? 9 : i == 2 ? 8 : i == 3 ? 7 : i == 4 ? 6 : i == 5 ? 5 : i == 6 ? 4 : i == 7 ? 3 : i == 8 ? 2 : i == 9 ? 1 : 0);
}
int difference(size_t n, int i) { return n < 6 - (i & 7); } // warning: different signs
int cut_off(size_t n, int i) { return n < (i > 0 ? (signed char)i : 0); } // warning: different signs
