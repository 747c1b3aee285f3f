/* Encodes generated sound as MP3, at a constant or a variable bit rate: driver constant|variable SCALE. */
#include "../support/sound.h"
#include "../support/workloads.h"
#include "lame.h"

enum { CHANNELS = 2, FRAMES = 110, KILOBITS = 128 };

static void encode(vbr_mode mode) {
    static unsigned char bytes[LAME_MAXMP3BUFFER];
    lame_t encoder = lame_init();
    lame_set_in_samplerate(encoder, RATE);
    lame_set_num_channels(encoder, CHANNELS);
    lame_set_VBR(encoder, mode);
    if (mode == vbr_off) lame_set_brate(encoder, KILOBITS);
    require(lame_init_params(encoder) == 0, "creating the encoder");
    unsigned long total = 0, sum = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        short samples[FRAME * CHANNELS];
        generate(samples, CHANNELS);
        int length = lame_encode_buffer_interleaved(encoder, samples, FRAME, bytes, sizeof bytes);
        require(length >= 0, "encoding");
        total += length;
        sum = sample(sum, bytes, length);
    }
    lame_close(encoder);
    printf("%lu bytes, sum %lx\n", total, sum);
}

static void constant(void) { encode(vbr_off); }

static void variable(void) { encode(vbr_default); }

int main(int argc, char **argv) {
    return run_workload((struct workload[]){{"constant", constant}, {"variable", variable}, {0}}, argc, argv);
}
