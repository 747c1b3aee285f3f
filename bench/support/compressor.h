/* The main program of a compressor's driver, which works on generated data: driver compress|expand SCALE.
 *
 * The driver defines LEVELS, the settings to compress with; COMPRESSIONS and EXPANSIONS, the
 * repetitions for each unit of SCALE; and the two functions below. */
#include "driver.h"

enum { SIZE = 1 << 19, WORDS = 2000, LONGEST_WORD = 10, RECORD = 16 };

static unsigned char original[SIZE], packed[2 * SIZE], unpacked[SIZE];

/* From `original` to `packed`, and from there to `unpacked`. Each gives the length of its result. */
static size_t pack(int level);
static size_t unpack(size_t packed_length);

/* Three quarters of text, in which some words are far commoner than others, then binary records. */
static void generate(void) {
    static char words[WORDS][LONGEST_WORD + 1];
    for (int w = 0; w < WORDS; w++)
        for (int i = next_random() % LONGEST_WORD; i >= 0; i--)
            words[w][i] = "eeettaaooiinnsshrdlcumwfgypbvk"[next_random() % 30];
    int at = 0;
    while (at < SIZE / 4 * 3) {
        unsigned among = next_random() % WORDS + 1;
        for (const char *letter = words[next_random() % among]; *letter; letter++)
            original[at++] = *letter;
        original[at++] = next_random() % 12 ? ' ' : '\n';
    }
    for (; at < SIZE; at++)
        original[at] = at % RECORD < 2 ? next_random() : at % RECORD < 8 ? (unsigned)at >> 10 : 0;
}

int main(int argc, char **argv) {
    static const int levels[] = {LEVELS};
    require(argc == 3, "reading the arguments");
    int scale = atoi(argv[2]);
    generate();
    if (strcmp(argv[1], "compress") == 0) {
        for (int round = 0; round < COMPRESSIONS * scale; round++)
            for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
                size_t length = pack(levels[i]);
                printf("level %d: %zu bytes, sum %lx\n", levels[i], length, sample(0, packed, length));
            }
    } else {
        size_t length = pack(levels[0]);
        for (int round = 0; round < EXPANSIONS * scale; round++)
            require(unpack(length) == SIZE, "expanding");
        require(memcmp(original, unpacked, SIZE) == 0, "the round trip");
        printf("%zu bytes, sum %lx\n", length, sample(0, unpacked, SIZE));
    }
    return 0;
}
