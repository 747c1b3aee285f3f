/* Encodes generated sound and decodes it again: driver speech|music SCALE. */
#include "../support/driver.h"
#include "opus.h"

enum { RATE = 48000, FRAME = RATE / 50, LONGEST_PACKET = 1500, VOICES = 4 };

struct setting { int application, signal, channels, bit_rate, frames; };

static const struct setting SPEECH = {OPUS_APPLICATION_VOIP, OPUS_SIGNAL_VOICE, 1, 20000, 80};
static const struct setting MUSIC = {OPUS_APPLICATION_AUDIO, OPUS_SIGNAL_MUSIC, 2, 128000, 100};

/* Sawtooth notes that fade, over a little noise. */
static void generate(opus_int16 *samples, int channels) {
    static struct { unsigned phase, step; int volume; } voices[VOICES];
    int changed = next_random() % (4 * VOICES);
    if (changed < VOICES) {
        voices[changed].step = (100 + next_random() % (300 << changed)) * (-1u / RATE);
        voices[changed].volume = 200;
    }
    for (int at = 0; at < FRAME; at++) {
        int sums[2] = {0, 0};
        for (int v = 0; v < VOICES; v++) {
            voices[v].phase += voices[v].step;
            sums[v % channels] += (int)voices[v].phase / (1 << 26) * voices[v].volume;
        }
        for (int c = 0; c < channels; c++)
            samples[at * channels + c] = sums[c] + (int)(next_random() % 256) - 128;
    }
    for (int v = 0; v < VOICES; v++)
        voices[v].volume -= voices[v].volume / 16;
}

int main(int argc, char **argv) {
    require(argc == 3, "reading the arguments");
    struct setting setting = strcmp(argv[1], "speech") == 0 ? SPEECH : MUSIC;
    int error;
    OpusEncoder *encoder = opus_encoder_create(RATE, setting.channels, setting.application, &error);
    OpusDecoder *decoder = opus_decoder_create(RATE, setting.channels, &error);
    require(encoder && decoder, "creating the codec");
    opus_encoder_ctl(encoder, OPUS_SET_BITRATE(setting.bit_rate));
    opus_encoder_ctl(encoder, OPUS_SET_SIGNAL(setting.signal));

    unsigned long bytes = 0, sum = 0;
    for (int frames = setting.frames * atoi(argv[2]); frames > 0; frames--) {
        opus_int16 samples[2 * FRAME];
        unsigned char packet[LONGEST_PACKET];
        generate(samples, setting.channels);
        int length = opus_encode(encoder, samples, FRAME, packet, sizeof packet);
        require(length > 0, "opus_encode");
        require(opus_decode(decoder, packet, length, samples, FRAME, 0) == FRAME, "opus_decode");
        bytes += length;
        sum = sample(sum, samples, FRAME * setting.channels * sizeof *samples);
    }
    printf("%lu bytes, sum %lx\n", bytes, sum);
    return 0;
}
