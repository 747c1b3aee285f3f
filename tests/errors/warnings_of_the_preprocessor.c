// flags: -Wall -Wextra -Wundef -Wdate-time -Wunused-macros -pedantic
#define USED 1
#define TESTED
#define IDLE 2 // warning: unused macro 'IDLE'
#define HAS_IT defined(TESTED)
#define NAMED(all...) all // warning: a name before
#if MISSING // warning: 'MISSING' is not defined
#endif MISSING // warning: text after the directive
#if defined MISSING && MISSING || USED
#endif
#if HAS_IT // warning: 'defined' comes from a macro
#endif
#pragma nonsense // warning: is ignored
const char *built = NAMED(__DATE__); // warning: each build differ
#define __TIME__ "noon" // warning: redefined
const char *when = __TIME__;
/* an open /* comment */ // warning: within a comment
const char *quoted = "/* /* */"; /* what??! */
const char *surprise = "what??!"; // warning: this is a trigraph
int shown; // goes on \
int hidden; // warning: makes this line a part
const char *reversed = "‮"; // warning: reverses the text
const char *restored = "‮‬";
