/* A picture for the image and video codecs: shaded discs with sharp edges, on stripes, under grain. */
#include "driver.h"

enum { CHANNELS = 3, CELL = 48, GRAIN = 6 };

/* The scene is a grid of cells, each with a disc of its own size and colour. With time, the discs
 * move one way and the stripes another. */
static unsigned char shade(int x, int y, int channel, int time) {
    int moved_x = x + 3 * time, moved_y = y + time;
    unsigned cell = (moved_x / CELL * 37u + moved_y / CELL * 101u + 1) * 2654435761u;
    int across = moved_x % CELL - CELL / 2, down = moved_y % CELL - CELL / 2;
    int distance = across * across + down * down, radius = 8 + (cell >> 28);
    int disc = 80 + (cell >> 8 * channel & 127) - distance / 8;
    int stripes = 60 + 30 * channel + abs((x + 2 * (y + time)) % 128 - 64);
    return (distance < radius * radius ? disc : stripes) + next_random() % GRAIN;
}

/* Red, green and blue of each pixel in turn. */
static void paint(unsigned char *pixels, int width, int height) {
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            for (int channel = 0; channel < CHANNELS; channel++) *pixels++ = shade(x, y, channel, 0);
}
