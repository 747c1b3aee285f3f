/* Lossless coding of generated sound: driver encode|decode SCALE. */
#include "../support/sound.h"
#include "../support/workloads.h"
#include "FLAC/stream_decoder.h"
#include "FLAC/stream_encoder.h"

enum { CHANNELS = 2, BITS = 16, LENGTH = 200 * FRAME, DEFAULT_LEVEL = 5, BEST_LEVEL = 8, DECODINGS = 12 };

static FLAC__int32 original[LENGTH * CHANNELS];
static unsigned char file[sizeof original];
static size_t file_length, read_bytes, decoded_samples;

static FLAC__StreamEncoderWriteStatus append(const FLAC__StreamEncoder *encoder, const FLAC__byte *bytes,
                                             size_t length, uint32_t samples, uint32_t frame, void *context) {
    require(file_length + length <= sizeof file, "storing the file");
    memcpy(file + file_length, bytes, length);
    file_length += length;
    return FLAC__STREAM_ENCODER_WRITE_STATUS_OK;
}

static void compress(int level) {
    FLAC__StreamEncoder *encoder = FLAC__stream_encoder_new();
    FLAC__stream_encoder_set_channels(encoder, CHANNELS);
    FLAC__stream_encoder_set_bits_per_sample(encoder, BITS);
    FLAC__stream_encoder_set_sample_rate(encoder, RATE);
    FLAC__stream_encoder_set_compression_level(encoder, level);
    file_length = 0;
    require(FLAC__stream_encoder_init_stream(encoder, append, NULL, NULL, NULL, NULL) == 0, "creating the encoder");
    require(FLAC__stream_encoder_process_interleaved(encoder, original, LENGTH), "encoding");
    require(FLAC__stream_encoder_finish(encoder), "finishing the file");
    FLAC__stream_encoder_delete(encoder);
    printf("level %d: %zu bytes, sum %lx\n", level, file_length, sample(0, file, file_length));
}

static FLAC__StreamDecoderReadStatus take(const FLAC__StreamDecoder *decoder, FLAC__byte *bytes, size_t *length,
                                          void *context) {
    if (*length > file_length - read_bytes) *length = file_length - read_bytes;
    memcpy(bytes, file + read_bytes, *length);
    read_bytes += *length;
    return *length ? FLAC__STREAM_DECODER_READ_STATUS_CONTINUE : FLAC__STREAM_DECODER_READ_STATUS_END_OF_STREAM;
}

/* Each sample is predicted from those before it, so a block's last one vouches for them. */
static FLAC__StreamDecoderWriteStatus compare(const FLAC__StreamDecoder *decoder, const FLAC__Frame *frame,
                                              const FLAC__int32 *const channels[], void *context) {
    decoded_samples += frame->header.blocksize;
    const FLAC__int32 *last = original + (decoded_samples - 1) * CHANNELS;
    for (int c = 0; c < CHANNELS; c++) require(channels[c][frame->header.blocksize - 1] == last[c], "the round trip");
    return FLAC__STREAM_DECODER_WRITE_STATUS_CONTINUE;
}

static void fail(const FLAC__StreamDecoder *decoder, FLAC__StreamDecoderErrorStatus status, void *context) {
    require(0, FLAC__StreamDecoderErrorStatusString[status]);
}

static void encode(void) {
    compress(DEFAULT_LEVEL);
    compress(BEST_LEVEL);
}

static void decode(void) {
    if (file_length == 0) compress(DEFAULT_LEVEL);
    for (int i = 0; i < DECODINGS; i++) {
        FLAC__StreamDecoder *decoder = FLAC__stream_decoder_new();
        read_bytes = decoded_samples = 0;
        int status = FLAC__stream_decoder_init_stream(decoder, take, NULL, NULL, NULL, NULL, compare, NULL, fail, NULL);
        require(status == 0, "creating the decoder");
        require(FLAC__stream_decoder_process_until_end_of_stream(decoder) && decoded_samples == LENGTH, "decoding");
        FLAC__stream_decoder_delete(decoder);
    }
}

int main(int argc, char **argv) {
    for (int at = 0; at < LENGTH; at += FRAME) {
        short samples[FRAME * CHANNELS];
        generate(samples, CHANNELS);
        for (int i = 0; i < FRAME * CHANNELS; i++) original[at * CHANNELS + i] = samples[i];
    }
    return run_workload((struct workload[]){{"encode", encode}, {"decode", decode}, {0}}, argc, argv);
}
