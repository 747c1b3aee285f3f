// flags: -Wall -Wextra -Wlogical-op -Wduplicated-cond -Wduplicated-branches -Wfloat-equal
enum fruit { APPLE, PEAR };
enum color { RED, GREEN };
struct named { int id; char name[8]; };
int use(int), left[4], right[4];
extern int optional __attribute__((weak));
#define IS_SET(pointer) ((pointer) != 0)
#define SAME(a, b) ((a) == (b))

void comparisons(int a, int b, unsigned u, unsigned char byte, _Bool flag, double d, char *text, enum fruit fruit) {
    use(a == a); // warning: with itself
    use(SAME(a, a));
    use((a & 4) == 2); // warning: the mask rules that value out
    use((a & 6) == 2);
    use(u >= 0); // warning: always true, because an unsigned value
    use(u > 0);
    use(byte == 256); // warning: always false, because of the range
    use(byte == 255);
    use(flag == 2); // warning: a truth value is 0 or 1
    use((a < b) == 1);
    use(!a == b); // warning: only to the left side
    use((!a) == b);
    use(!a == !b);
    use(d == 1.5); // warning: compared exactly
    use(d < 1.5);
    use(left == right); // warning: addresses of two arrays
    use(text == '\0'); // warning: a pointer with a character
    use(text == 0);
    use(text > 0); // warning: ordered against null
    use(fruit == GREEN); // warning: compares 'enum fruit' with 'enum color'
    use(fruit == PEAR);
    use(a ? b : u); // warning: this arm may be negative
    use(a ? 1 : u);
}

void conditions(int a, int b, struct named *p) {
    if (p->name) use(1); // warning: address of 'name' is never null
    if (&a != 0) use(2); // warning: address of 'a' is never null
    if (IS_SET(p->name) && &optional) use(3);
    if (a * b) use(4); // warning: a product is used
    if (a << b) use(5); // warning: a shift is used
    if (1u << b) use(6);
    if (a ? 2 : 3) use(7); // warning: a choice between numbers
    use(a && 4); // warning: did you mean the bitwise
    use(a < 0 && a > 9); // warning: never both true
    use(a != 1 || a != 2); // warning: never both false
    use(a > 0 && a < 9);
    use(b || b); // warning: are the same
    if (a == 1) use(8);
    else if (a == 1) use(9); // warning: already been tested
    if (use(0)) use(8);
    else if (use(0)) use(9);
    if (b) use(1); else use(1); // warning: both branches
    if (b) use(1); else use(2);
}

void arithmetic(int a, int b, char c, int *p, _Bool flag) {
    use(a + b & 1); // warning: '+' is applied first
    use(a & b | 1); // warning: '&' is applied first
    use(a == b == 1); // warning: '==' is applied first
    use(!a & 4); // warning: '!' is applied first
    use(a | b | 1);
    use(a & 1 | b & 2); // warning: '&' is applied first
    use(~flag); // warning: applied to a truth value
    use(left[c]); // warning: subscript is a 'char'
    use(left[(unsigned char)c]);
    use(-1 << 2); // warning: a negative value is shifted
    use(3 << 31); // warning: needs 33 bits
    use(1 << 31);
    use(sizeof p / sizeof *p); // warning: size of the pointer
    use(sizeof left / sizeof(short)); // warning: divides by the size of 'short'
    use(sizeof left / (sizeof(short)) + sizeof left / sizeof *left);
    a = a++; // warning: in no defined order
    left[b] = b++; // warning: in no defined order
    a = use(a++);
    use((a++, a));
    use(1) + 1; // warning: result of this operator
    a == 1, use(1); // warning: has no effect
    a = 1e20; // warning: outside the range
    *p++; // warning: what it points to is not used
    for (a == 0; a < b; a++) use(a); // warning: has no effect
}
