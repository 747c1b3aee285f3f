// What a vector loop may hand from one iteration to the next, and the exits and conditions that it may have.
// targets: x86_64 aarch64
// look: -O2 -fopt-info-all
// has: carried.c:27:...vectorized a loop
// has: carried.c:28:...vectorized a loop
// has: carried.c:29:...vectorized a loop
// has: carried.c:30:...vectorized a loop
// has: carried.c:31:...vectorized a loop
// has: carried.c:32:...vectorized a loop
// has: carried.c:33:...it stores under a condition
// has: carried.c:34:...vectorized a loop
// has: carried.c:37:...vectorized a loop
// look: -O2 -fopt-info-all -fallow-store-data-races
// has: carried.c:33:...vectorized a loop
// look: -O2 -S
// has: pmaxsw
// has: paddusb
// has: packssdw
// look: -O2 -S --target=aarch64-linux-gnu
// has: uqadd
#include "../support/check.h"

#define KERNEL __attribute__((noipa))
enum { N = 70 };
int table[N];

KERNEL int loudest(const short *p, int n) { short m = 0; for (int i = 0; i < n; i++) if (p[i] > m) m = p[i]; return m; }
KERNEL int first_least(const float *p, int n) { float m = p[0]; int at = 0; for (int i = 1; i < n; i++) if (p[i] < m) m = p[i], at = i; return at; }
KERNEL int any(const int *p, int n) { int found = 0; for (int i = 0; i < n; i++) if (p[i] < 0) found = 1; return found; }
KERNEL void steps(int *restrict d, const int *p, int n) { int last = 0; for (int i = 0; i < n; i++) d[i] = p[i] - last, last = p[i]; }
KERNEL int find(int key, int n) { for (int i = 0; i < n; i++) if (table[i] == key) return i; return -1; }
KERNEL int find_in(const int *p, int key, int n) { for (int i = 0; i < n; i++) if (p[i] == key) return i; return -1; }
KERNEL void cut(int n) { for (int i = 0; i < n; i++) if (table[i] > 9) table[i] = 9; }
KERNEL void strided(int *restrict d, const int *p, int step, int n) { for (int i = 0; i < n; i++) d[i] = p[i * step] + 1; }
KERNEL void brighten(unsigned char *p, int n) { for (int i = 0; i < n; i++) { int v = p[i] + 40; p[i] = v > 255 ? 255 : v; } }
KERNEL void narrow(short *d, const int *p, int n) { for (int i = 0; i < n; i++) d[i] = p[i] < -32768 ? -32768 : p[i] > 32767 ? 32767 : p[i]; }
KERNEL float ordered(const float *p, int n) { float s = 0x1p24f; for (int i = 0; i < n; i++) s += 3 / (2 / p[i]); return s; }

int main(void) {
    static short shorts[N];
    static int others[N];
    static float floats[N] = {1, [1 ... 20] = 2, [21] = 0.0f, [22] = -0.0f, [23] = __builtin_nanf("")};
    static unsigned char bytes[N] = {1, 250};
    for (int i = 0; i < N; i++) table[i] = i * i * 10;
    narrow(shorts, table, N), steps(others, table, N), brighten(bytes, N);
    CHECK(shorts[57] == 32490 && loudest(shorts, N) == 32767 && loudest(shorts, 20) == 3610 && first_least(floats, N) == 21);
    CHECK(others[33] == 650 && !any(table, N) && bytes[0] == 41 && bytes[1] == 255 && bytes[69] == 40);
    // The count may go past the array, if the loop leaves before.
    CHECK(find(16000, N) == 40 && find(1, N) == -1 && find(47610, 1000) == 69 && find_in(table, 40, 1000) == 2);
    // Each term is rounded as it comes: 1.5 to 2, and then each 3 to an even multiple of 2.
    CHECK(ordered(floats, 21) == 0x1p24f + 80);
    strided(others, table, 2, 30), cut(N), table[50] = -1;
    CHECK(others[29] == 33641 && table[0] == 0 && table[69] == 9 && any(table, N));
}
