// `unavailable` and `deprecated`, on each kind of thing that has a name.
#define GONE __attribute__((unavailable))
#define OLD __attribute__((deprecated))

int removed(void) __attribute__((unavailable("use another")));
int removed(void) OLD;
extern int counter GONE;
typedef int size GONE;
struct GONE handle { struct handle *next; };
struct options { int verbose GONE; struct { int depth OLD; }; };
enum mode { FAST GONE, SLOW OLD, PLAIN };
struct handle;

size width; // error: 'size' is unavailable
struct handle *first; // error: 'handle' is unavailable

int uses(struct options *options, int spare GONE) {
    int local GONE = 0;
    removed(); // error: 'removed' is unavailable: use another
    (void)sizeof counter; // error: 'counter' is unavailable
    options->verbose = 1; // error: 'verbose' is unavailable
    options->depth = 1; // warning: 'depth' is deprecated
    (void)FAST; // error: 'FAST' is unavailable
    (void)SLOW; // warning: 'SLOW' is deprecated
    (void)spare; // error: 'spare' is unavailable
    (void)local; // error: 'local' is unavailable
    return PLAIN;
}
