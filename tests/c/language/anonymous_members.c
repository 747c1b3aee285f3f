// Microsoft's anonymous members, and what Plan 9 adds to them.
// flags: -fplan9-extensions -Werror
#include "../support/check.h"

typedef struct { int held; } Lock;
struct point { int x, y; };
typedef struct { char tag; Lock; } Shared;
struct shape { long id; struct point; Shared; };

static int take(Lock *lock) { return ++lock->held; }

int main(void) {
    struct shape shape = {.y = 2, .Lock = {5}};
    const struct point *corner = &shape;
    CHECK(sizeof shape == 24 && corner->y == 2 && &corner->x == &shape.x);
    CHECK(take(&shape) == 6 && shape.held == 6 && shape.Shared.Lock.held == 6 && &shape.Lock == &shape.Shared.Lock);
}
