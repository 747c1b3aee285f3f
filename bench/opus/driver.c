/* Encodes generated sound and decodes it again: driver speech|music SCALE. */
#include "../support/sound.h"
#include "opus.h"

enum { LONGEST_PACKET = 1500 };

struct setting { int application, signal, channels, bit_rate, frames; };

static const struct setting SPEECH = {OPUS_APPLICATION_VOIP, OPUS_SIGNAL_VOICE, 1, 20000, 80};
static const struct setting MUSIC = {OPUS_APPLICATION_AUDIO, OPUS_SIGNAL_MUSIC, 2, 128000, 100};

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
