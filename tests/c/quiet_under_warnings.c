// Sound code that comes close to each warning gets none.
// flags: -Wall -Wextra -Wshadow -Wformat=2 -Werror
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define BIT(n) ((n) < 32 ? 1u << (n) : 0)
#define IGNORE(x) ((x) = (x))
#define TWO_CASES(n) case 4: n++; /* falls through */ case 5: n++; break;

enum way { LEFT, RIGHT };
struct packet { int length; char data[1]; };

static int table[4], *const past = &table[4];
static inline int never_called(void) { return 0; }
__attribute__((unused)) static int spare;

static int forever(int n) {
    for (;;)
        if (n++ > 3)
            return n;
}

static int gives_up(int n) {
    if (n)
        return 1;
    assert(!"zero");
}

static int every_way(enum way way) {
    switch (way) {
    case LEFT: return 1;
    case RIGHT: return 2;
    }
    abort();
}

static int falls(int n, int ignored __attribute__((unused))) {
    switch (n) {
    TWO_CASES(n)
    case 0:
    case 1:
        n++;
        /* fall through */
    case 2:
        n++;
        __attribute__((fallthrough));
    case 3:
        n++;
    default:
        break;
    }
    return n;
}

static int later_rounds(const int *items, unsigned count) {
    int previous, rises = 0, unset, sized;
    IGNORE(unset);
    for (unsigned char i = 0; i < count; i++) {
        rises += i > 0 && items[i] > previous;
        previous = items[i];
    }
    return rises + (int)sizeof sized * ((rises & 3) < count);
}

int main(void) {
    char text[40], all_ones = 0xff;
    uint64_t wide = BIT(40);
    int n;
    if ((n = forever(0)))
        snprintf(text, sizeof text, "%*d%% %zu %" PRIu64 " %c", 2, n, sizeof n, wide, all_ones);
    if (sscanf(text, "%d%*[^ ] %2[]0-9]", &n, text + 20) != 2)
        return 1;
    return gives_up(n) + every_way(LEFT) + falls(0, 0) + later_rounds(table, past - table) != 9;
}

// A loop that is entered only by a jump, or never, reads nothing before it is set.
void into_loop(char *end, char *(*next)(void)) {
    char *p;
    goto in;
    for (;;) {
        if (p == end) return;
    in:
        p = next();
    }
}

void never(int *a) {
    int i;
    for (; 0;) a[i] = 1;
    while (0) a[i] = 2;
}
