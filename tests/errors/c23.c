// flags: -std=gnu23
int object;
constexpr float tenth = 0.1; // error: is not exact in its type
constexpr unsigned positive[] = {1, -1}; // error: is not exact in its type
constexpr int whole = 2.0; // error: is not an integer
constexpr int *pointer = &object; // error: is not a null pointer
constexpr volatile int changing = 1; // error: cannot be 'constexpr'
extern constexpr int elsewhere = 1; // error: does not go with this storage class

int number = nullptr; // error: incompatible types
typeof(nullptr) null = &object; // error: incompatible types
long bits = (long)nullptr; // error: cannot cast

enum truth : bool { NO, YES, MAYBE }; // error: does not fit
enum small : short;
enum small : int; // error: has had another underlying type
struct pair { int a; };
struct pair { long a; }; // error: with other contents

_BitInt(1) sign_alone; // error: must be from 2 to 65535
unsigned _BitInt(65536) vast; // error: must be from 1 to 65535
long _BitInt(8) longer; // error: invalid combination
struct field { _BitInt(65) wide : 3; }; // error: is not supported
void choose(_BitInt(129) wide) { switch (wide) {} } // error: is not supported
int count(int value) { return __builtin_clzg(value); } // error: is not an unsigned integer
