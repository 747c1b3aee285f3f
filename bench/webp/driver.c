/* Encodes a generated picture as WebP and decodes it again: driver lossy|lossless SCALE. */
#include "../support/picture.h"
#include "../support/workloads.h"
#include "src/dsp/dsp.h"
#include "src/webp/decode.h"
#include "src/webp/encode.h"

enum { WIDTH = 512, HEIGHT = 288, ROW = WIDTH * CHANNELS, QUALITY = 80, DECODINGS = 3 };
/* Lossless coding is far slower, and gets a corner of the picture. */
enum { CORNER = 160 };

/* In place of the library's cpu.c, which asks the processor in assembly. */
VP8CPUInfo VP8GetCPUInfo = NULL;

static unsigned char original[HEIGHT * ROW], decoded[HEIGHT * ROW];

static void decode(uint8_t *file, size_t length) {
    require(length > 0, "encoding");
    for (int i = 0; i < DECODINGS; i++)
        require(WebPDecodeRGBInto(file, length, decoded, sizeof decoded, ROW) != NULL, "decoding");
    printf("%zu bytes, sum %lx\n", length, sample(sample(0, file, length), decoded, sizeof decoded));
    WebPFree(file);
}

static void lossy(void) {
    uint8_t *file;
    size_t length = WebPEncodeRGB(original, WIDTH, HEIGHT, ROW, QUALITY, &file);
    decode(file, length);
}

static void lossless(void) {
    uint8_t *file;
    size_t length = WebPEncodeLosslessRGB(original, CORNER, CORNER, ROW, &file);
    decode(file, length);
    for (int y = 0; y < CORNER; y++)
        require(memcmp(original + y * ROW, decoded + y * ROW, CORNER * CHANNELS) == 0, "the round trip");
}

int main(int argc, char **argv) {
    paint(original, WIDTH, HEIGHT);
    return run_workload((struct workload[]){{"lossy", lossy}, {"lossless", lossless}, {0}}, argc, argv);
}
