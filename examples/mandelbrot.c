/* Draws the Mandelbrot set. `keelcc -O2 -fopt-info` shows the complex numbers leaving memory. */
#include <stdio.h>

enum { COLUMNS = 72, ROWS = 21, MOST_STEPS = 200 };

struct complex {
    double re, im;
};

static void square_and_add(struct complex *z, const struct complex *c) {
    double re = z->re * z->re - z->im * z->im + c->re;
    z->im = 2 * z->re * z->im + c->im;
    z->re = re;
}

static int has_escaped(const struct complex *z) {
    return z->re * z->re + z->im * z->im > 4;
}

static char shade(struct complex c) {
    static const char shades[] = " .:-=+*%";
    struct complex z = {0, 0};
    for (int step = 0; step < MOST_STEPS; step++) {
        square_and_add(&z, &c);
        if (has_escaped(&z))
            return shades[step < 21 ? step / 3 : 7];
    }
    return '#';
}

int main(void) {
    for (int row = 0; row < ROWS; row++) {
        for (int column = 0; column < COLUMNS; column++)
            putchar(shade((struct complex){column * 3.0 / COLUMNS - 2.2, (row - ROWS / 2) * 0.11}));
        putchar('\n');
    }
    return 0;
}
