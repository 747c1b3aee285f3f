// A poisoned name is an error wherever it is read, but not in a macro that was defined before.
#define OLD_USE int banned;
#define DROP(x)
#define JOIN(a, b) a##b
#define was_macro 1
#pragma GCC poison banned other
#pragma GCC poison banned
_Pragma("GCC poison third")
#pragma GCC poison was_macro // warning: 'was_macro' is a macro

OLD_USE
#if 0
banned
#endif
const char *text = "banned";

int other; // error: 'other' is poisoned
DROP(third) // error: 'third' is poisoned
#define NEW_USE banned // error: 'banned' is poisoned
#ifdef other // error: 'other' is poisoned
#endif
int JOIN(th, ird); // error: 'third' is poisoned
#pragma GCC poison 1 // error: takes identifiers
#pragma GCC dependency "absent.h" // error: absent.h: No such file
