// flags: -O2
__attribute__((warning("it is slow"))) void slow(void);

void uses(int n) {
    if (n - n)
        slow();
    if (n)
        slow(); // warning: 'slow' should not be called: it is slow
}

#pragma GCC diagnostic ignored "-Wattribute-warning"
void excused(void) { slow(); }
