/* Encodes generated video as H.264, with the default preset: driver encode SCALE. */
#include <stdint.h>

#include "../support/picture.h"
#include "x264.h"

enum { WIDTH = 320, HEIGHT = 192, FRAMES = 3 };

/* The two planes of colour have half the resolution. */
static void film(x264_image_t *image, int time) {
    for (int plane = 0; plane < CHANNELS; plane++) {
        int step = plane == 0 ? 1 : 2;
        for (int y = 0; y < HEIGHT / step; y++)
            for (int x = 0; x < WIDTH / step; x++)
                image->plane[plane][y * image->i_stride[plane] + x] = shade(x * step, y * step, plane, time);
    }
}

/* Without a picture, it takes a frame that the encoder has held back. */
static void encode(x264_t *encoder, x264_picture_t *picture) {
    x264_picture_t encoded;
    x264_nal_t *units;
    int count, length = x264_encoder_encode(encoder, &units, &count, picture, &encoded);
    require(length >= 0, "x264_encoder_encode");
    if (length > 0) printf("%d bytes, sum %lx\n", length, sample(0, units->p_payload, length));
}

int main(int argc, char **argv) {
    require(argc == 3, "reading the arguments");
    x264_param_t settings;
    x264_param_default(&settings);
    settings.i_width = WIDTH;
    settings.i_height = HEIGHT;
    settings.i_log_level = X264_LOG_ERROR;
    x264_t *encoder = x264_encoder_open(&settings);
    x264_picture_t picture;
    require(encoder && x264_picture_alloc(&picture, X264_CSP_I420, WIDTH, HEIGHT) == 0, "creating the codec");
    for (int time = 0; time < FRAMES * atoi(argv[2]); time++) {
        film(&picture.img, time);
        picture.i_pts = time;
        encode(encoder, &picture);
    }
    while (x264_encoder_delayed_frames(encoder)) encode(encoder, NULL);
    return 0;
}
