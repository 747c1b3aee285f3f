/* Compresses and expands generated data: driver deflate|inflate SCALE. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "zlib.h"

enum { SIZE = 1 << 19, WORDS = 2000, LONGEST_WORD = 10, RECORD = 16 };

static unsigned char original[SIZE], packed[2 * SIZE], unpacked[SIZE];

static unsigned next_random(void) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 33;
}

/* Three quarters of text, in which some words are far commoner than others, then binary records. */
static void generate(void) {
    static char words[WORDS][LONGEST_WORD + 1];
    for (int w = 0; w < WORDS; w++)
        for (int i = next_random() % LONGEST_WORD; i >= 0; i--)
            words[w][i] = "eeettaaooiinnsshrdlcumwfgypbvk"[next_random() % 30];
    int at = 0;
    while (at < SIZE / 4 * 3) {
        unsigned among = next_random() % WORDS + 1;
        const char *word = words[next_random() % among];
        at += sprintf((char *)original + at, "%s%c", word, next_random() % 12 ? ' ' : '\n');
    }
    for (; at < SIZE; at++)
        original[at] = at % RECORD < 2 ? next_random() : at % RECORD < 8 ? (unsigned)at >> 10 : 0;
}

static void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

static uLong pack(int level) {
    uLongf length = sizeof packed;
    require(compress2(packed, &length, original, SIZE, level) == Z_OK, "compress2");
    return length;
}

static void unpack(uLong packed_length) {
    uLongf length = sizeof unpacked;
    require(uncompress(unpacked, &length, packed, packed_length) == Z_OK, "uncompress");
    require(length == SIZE && memcmp(original, unpacked, SIZE) == 0, "the round trip");
}

int main(int argc, char **argv) {
    require(argc == 3, "reading the arguments");
    int scale = atoi(argv[2]);
    generate();
    if (strcmp(argv[1], "deflate") == 0) {
        for (int round = 0; round < scale; round++)
            for (int level = 1; level <= 9; level += 4) {
                uLong length = pack(level);
                printf("level %d: %lu bytes, crc %08lx\n", level, length, crc32(round, packed, length));
            }
    } else {
        uLong length = pack(1), crc = 0;
        for (int round = 0; round < 15 * scale; round++) {
            unpack(length);
            crc = crc32(crc, unpacked, SIZE);
        }
        printf("crc %08lx\n", crc);
    }
    return 0;
}
