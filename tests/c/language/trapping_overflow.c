// Signed overflow calls abort, even where its result is unused. Nothing else does.
// flags: -fwrapv -ftrapv
#include "../support/check.h"
#include <limits.h>
#include <setjmp.h>
#include <signal.h>
#include <stdlib.h>

static sigjmp_buf caught;
static void catch(int number) { siglongjmp(caught, number); }

#define ABORTS(...) ({ volatile int aborts = 1; if (!sigsetjmp(caught, 1)) { __VA_ARGS__; aborts = 0; } aborts; })

static volatile int most = INT_MAX, least = INT_MIN;
static volatile long longest = LONG_MAX;
static volatile short small = SHRT_MAX;

__attribute__((optimize("wrapv"))) static int wrapped(int n) { return n + 1; }

int main(void) {
    signal(SIGABRT, catch);
    CHECK(ABORTS((void)(most + 1)) && ABORTS((void)(least - 1)) && ABORTS((void)(most * 2)));
    CHECK(ABORTS((void)-least) && ABORTS(most = abs(least)) && ABORTS(most++) && ABORTS(longest += 1));
    CHECK(ABORTS((void)((__int128)longest * longest * 4)) && most == INT_MAX);
    CHECK(!ABORTS((void)(most + least)) && !ABORTS((void)-most));
    CHECK(!ABORTS((void)(most + 1u)) && !ABORTS(small++) && !ABORTS((void)(most << 1)) && !ABORTS(wrapped(most)));
}
