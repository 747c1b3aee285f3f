// Programs that could be translated, but that C forbids.
// flags: -fmax-errors=0
struct Only { int items[]; }; // error: a flexible array member must follow a named member
union Either { int count; int items[]; }; // error: a flexible array member cannot be in a union
_Alignas(1) int loose; // error: 'loose' needs more alignment than '_Alignas' gives it
typedef _Alignas(8) int aligned; // error: is not the kind of object that '_Alignas' applies to
struct Bits { _Atomic int flag : 1; }; // error: 'flag' is a bit-field, and cannot be '_Atomic'
_Atomic(const int) fixed; // error: '_Atomic' cannot be applied to a qualified type
void (*restrict action)(void); // error: only a pointer to an object can be 'restrict'
int promised[static 3]; // error: allowed only for a parameter's outermost array
void defined(int table[*]) {} // error: '[*]' is allowed only in a prototype
enum Large { LAST = 2147483647, BEYOND }; // error: the enumerator's value overflows 'int'
int same = _Generic(1, long: 1, long: 2, int: 3); // error: two associations for 'long'
int empty = _Generic(1, void: 1, int: 3); // error: cannot select on 'void'
char *letter = "\u0041"; // error: cannot stand for a basic character
int twice(a) int a; int a; { return a; } // error: 'a' is declared twice

inline int variable; // warning: 'variable' is not a function
int names(a, b); // warning: the parameters have names but no types
int; // warning: the declaration does not declare anything
int braced = {{1}}; // warning: more than one pair of braces
void hidden(struct Inside *pointer); // warning: will not be visible outside it
#define TIGHT+1 // warning: a space must follow the macro's name
#undef TIGHT LOOSE // warning: extra tokens at the end of #undef

void body(int n) {
    register struct { int member; } record;
    int *pointer = &record.member; // error: the address of a register variable
    typedef int row[n];
    typedef int row[n]; // error: conflicting types for 'row'
    for (static int i = 0;;) {} // error: a 'for' may declare only automatic variables
}
