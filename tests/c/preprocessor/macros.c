// Macro expansion, seen through stringification.
#include "../support/check.h"
#include <string.h>

#define QUOTE(...) #__VA_ARGS__
#define EXPANDS(text, ...) CHECK(!strcmp(QUOTE(__VA_ARGS__), text))

#define NOTHING
#define SAME(x) x
#define SELF (1 + SELF)
#define PING PONG
#define PONG PING
#define CALLS_LATER SAME
#define OPEN SAME(1 +
#define AGAIN(x) x * TAIL
#define TAIL(x) AGAIN(x)
#define JOIN(a, b) a##b
#define JOIN3(a, b, c) [a##b##c]
#define ONE 1
#define ONETWO joined
#define GNU(format, rest...) f(format, ##rest)
#define OPTIONAL(a, ...) f(a __VA_OPT__(, a##a __VA_ARGS__))
#define PLACEMARKER(a, ...) __VA_OPT__(x a##a)##y
#define BETWEEN(x, ...) a##__VA_OPT__(x b)##c
#define LATE_COMMA(a, ...) f(1, ##a##__VA_ARGS__)
#define BOTH(a, b) a b
#define LINE_OF(x) __LINE__

int main(void) {
    EXPANDS("(1 + SELF) PING", SAME(SELF) PING);
    EXPANDS("2 SAME", CALLS_LATER(2) SAME);
    EXPANDS("SAME(3)", SAME(SAME)(3));
    EXPANDS("2 * 9 * TAIL", AGAIN(2)(9));
    EXPANDS("joined 1 <<= 1e+", JOIN(ONE, TWO) JOIN(, ONE) JOIN(<, <=) JOIN(1e, +));
    EXPANDS("[ac] []", JOIN3(a, , c) JOIN3(, , ));
    EXPANDS("f(1) f(1,) f(1, 2)", GNU(1) GNU(1,) GNU(1, 2));
    EXPANDS("f(x ) f(x ) f(x , xx y)", OPTIONAL(x) OPTIONAL(x, NOTHING) OPTIONAL(x, y));
    EXPANDS("x y x 11y", PLACEMARKER(, 0) PLACEMARKER(1, 0));
    EXPANDS("a bc a1 bc ac", BETWEEN(, 0) BETWEEN(ONE, 0) BETWEEN(x));
    EXPANDS("f(1) f(1,)", LATE_COMMA() LATE_COMMA(,));
    EXPANDS("a + - b c + -d+", SAME(a NOTHING)+ -SAME(NOTHING b) BOTH(c,)+ -SAME( d )+);
    EXPANDS("a b", a /* gone */ NOTHING
                   b);
    CHECK(!strcmp(QUOTE("a\n" '"'), "\"a\\n\" '\"'"));
    int opened = OPEN 2);
    CHECK(opened == 3 && __COUNTER__ + 1 == __COUNTER__);

    int in_arguments = SAME(
#ifdef ONE
        5
#else
        6
#endif
    );
    CHECK(in_arguments == 5);

#pragma comment(lib, "C:\users\x" L"of another compiler")
#pragma push_macro("ONE")
#undef ONE
#define ONE 2
    CHECK(ONE == 2);
    _Pragma("pop_macro(\"ONE\")")
    CHECK(ONE == 1);

#line 500 "elsewhere.c"
    CHECK(LINE_OF() == 500 && !strcmp(__FILE__, "elsewhere.c"));
}
