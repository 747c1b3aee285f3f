// After an error the parser takes up the next declaration.
int twice = 1;
int twice = 2; // error: redefinition of 'twice'
long twice; // error: conflicting types for 'twice': 'long'
static int twice; // error: static declaration follows non-static declaration of 'twice'
unknown_t value; // error: unknown type name 'unknown_t'
short long both; // error: invalid combination of type specifiers
int negative[-1]; // error: the array's size is negative
int varying[twice]; // error: variably modified type
void nothing[2]; // error: array of the incomplete type 'void'
int huge[1L << 61]; // error: the array exceeds the limit
int returns_array(void)[2]; // error: a function cannot return 'int[2]'
int from_variable = twice; // error: the initializer of a static object is not constant
int bounded[2] = {[2] = 1}; // error: the array index in the initializer is out of bounds
struct Repeated { int a; struct { int a; }; }; // error: duplicate member 'a'
struct Wide { char c : 9; }; // error: the bit-field's width is 9, but must be from 1 to 8
struct Flexible { int items[]; int after; }; // error: a flexible array member must be the last
union Repeated *wrong_kind; // error: the tag already names 'struct Repeated'
_Alignas(3) int odd; // error: the alignment 3 is not a power of two
_Static_assert(sizeof(int) == 2, "16 bits"); // error: static assertion failed: "16 bits"
_Thread_local int each_thread(void) { return 0; } // error: 'each_thread' is not an object
typedef _Thread_local int Own; // error: 'Own' is not an object
