// A search through a pointer is vectorized, and touches no page that the scalar loop would not.
// look: -O2 -fopt-info-all
// has: searches.c:15:...vectorized a loop
// has: searches.c:16:...vectorized a loop
// has: searches.c:17:...it sums or counts while it searches
// has: searches.c:18:...the size of an array is not known
#include <fenv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "../support/check.h"

#define KERNEL __attribute__((noipa))

KERNEL long find_byte(const char *p, long n, char c) { for (long i = 0; i < n; i++) if (p[i] == c) return i; return -1; }
KERNEL int all_small(const int *p, const int *end) { for (; p != end; p++) if (*p > 99) return 0; return 1; }
KERNEL int sum_to_zero(const int *p, int n) { int s = 0; for (int i = 0; i < n; i++) { if (!p[i]) break; s += p[i]; } return s; }
KERNEL long find_float(const float *p, long n, float x) { for (long i = 0; i < n; i++) if (p[i] == x) return i; return -1; }

int main(void) {
    long page = sysconf(_SC_PAGESIZE);
    char *start = mmap(0, 3 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *end = start + 2 * page;
    int *ints = (int *)end;
    CHECK(start != MAP_FAILED && mprotect(end, page, PROT_NONE) == 0);
    for (int length = 1; length < 200; length++) {
        for (int hit = 0; hit < length; hit++) {
            char *p = end - length;
            p[hit] = 7, CHECK(find_byte(p, 1000, 7) == hit && find_byte(p, hit, 7) == -1), p[hit] = 0;
            int *q = ints - length;
            q[hit] = 100, CHECK(!all_small(q, q + 1000) && all_small(q, q + hit)), q[hit] = 0;
        }
        start[page + 70] = 7, CHECK(find_byte(start + page - length, 4 * page, 7) == length + 70);
    }
    for (int i = 1; i < 50; i++) ints[-1 - i] = 2;
    CHECK(sum_to_zero(ints - 50, 1000) == 98);
    struct { float two[2]; int like_a_signaling_nan; } *mixed = (void *)start;
    mixed->two[0] = 1, mixed->two[1] = 9, mixed->like_a_signaling_nan = -5000000;
    CHECK(find_float(mixed->two, 256, 9) == 1 && !fetestexcept(FE_INVALID));
}
