// The preprocessor goes on after an error, so one run reports each of these.
#error stop here // error: #error stop here
#frobnicate // error: invalid preprocessing directive #frobnicate
#define 1 // error: macro names must be identifiers
#define TWICE(a, a) // error: duplicate macro parameter "a"
#define QUOTE(a) #b // error: '#' is not followed by a macro parameter
#define DANGLING a ## // error: '##' cannot appear at either end
#if 1 / 0 // error: division by zero in #if
#elif (1 // error: expected ')' in the preprocessor expression
#elif 1.5 // error: floating constant in preprocessor expression
#else
#else // error: #else after #else
#endif
#endif // error: #endif without #if
#include nothing // error: expected "FILENAME" or <FILENAME>
#line x // error: expected a line number
#define PAIR(a, b) a##b
PAIR(1) // error: macro "PAIR" takes 2 arguments, but was given 1
PAIR(;, ;) // error: pasting ";" and ";" does not give a valid token
#include "absent.h" // error: absent.h: No such file or directory
