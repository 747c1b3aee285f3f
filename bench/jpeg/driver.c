/* Baseline and progressive JPEG of a generated picture: driver encode|decode SCALE. */
#include "../support/picture.h"
#include "../support/workloads.h"
#include "jpeglib.h"

enum { WIDTH = 640, HEIGHT = 480, ROW = WIDTH * CHANNELS, ENCODINGS = 2, DECODINGS = 4 };

static unsigned char original[HEIGHT * ROW], decoded[HEIGHT * ROW];

static struct file { int quality, is_progressive; unsigned char *bytes; unsigned long length; }
    baseline = {.quality = 90}, progressive = {.quality = 75, .is_progressive = 1};

static void compress(struct file *file) {
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_create_compress(&codec);
    free(file->bytes);
    file->bytes = NULL;
    jpeg_mem_dest(&codec, &file->bytes, &file->length);
    codec.image_width = WIDTH;
    codec.image_height = HEIGHT;
    codec.input_components = CHANNELS;
    codec.in_color_space = JCS_RGB;
    jpeg_set_defaults(&codec);
    jpeg_set_quality(&codec, file->quality, TRUE);
    if (file->is_progressive) jpeg_simple_progression(&codec);
    jpeg_start_compress(&codec, TRUE);
    while (codec.next_scanline < HEIGHT)
        jpeg_write_scanlines(&codec, &(JSAMPROW){original + codec.next_scanline * ROW}, 1);
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    printf("%lu bytes, sum %lx\n", file->length, sample(0, file->bytes, file->length));
}

static void expand(struct file *file) {
    if (!file->bytes) compress(file);
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors)};
    jpeg_create_decompress(&codec);
    jpeg_mem_src(&codec, file->bytes, file->length);
    jpeg_read_header(&codec, TRUE);
    jpeg_start_decompress(&codec);
    while (codec.output_scanline < HEIGHT)
        jpeg_read_scanlines(&codec, &(JSAMPROW){decoded + codec.output_scanline * ROW}, 1);
    jpeg_finish_decompress(&codec);
    jpeg_destroy_decompress(&codec);
    printf("sum %lx\n", sample(0, decoded, sizeof decoded));
}

static void encode(void) {
    for (int i = 0; i < ENCODINGS; i++) {
        compress(&baseline);
        compress(&progressive);
    }
}

static void decode(void) {
    for (int i = 0; i < DECODINGS; i++) {
        expand(&baseline);
        expand(&progressive);
    }
}

int main(int argc, char **argv) {
    paint(original, WIDTH, HEIGHT);
    return run_workload((struct workload[]){{"encode", encode}, {"decode", decode}, {0}}, argc, argv);
}
