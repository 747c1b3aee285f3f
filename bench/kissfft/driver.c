/* Fourier transforms of noise, there and back: driver signal|image SCALE. */
#include "../support/workloads.h"
#include "kiss_fftnd.h"
#include "kiss_fftr.h"

enum { LONGEST = 4096, SIGNALS = 400, SIDE = 256, PIXELS = SIDE * SIDE, IMAGES = 14 };

static float noise(void) { return next_random() % 2001 / 1000.0f - 1; }

static void filter_signals(int length) {
    static float samples[LONGEST];
    static kiss_fft_cpx spectrum[LONGEST / 2 + 1];
    kiss_fftr_cfg forward = kiss_fftr_alloc(length, 0, NULL, NULL), back = kiss_fftr_alloc(length, 1, NULL, NULL);
    for (int at = 0; at < length; at++) samples[at] = noise();
    for (int i = 0; i < SIGNALS; i++) {
        kiss_fftr(forward, samples, spectrum);
        spectrum[i] = (kiss_fft_cpx){0};
        kiss_fftri(back, spectrum, samples);
        for (int at = 0; at < length; at++) samples[at] *= 1.0f / length;
    }
    printf("sum %lx\n", sample(0, samples, length * sizeof *samples));
    free(forward);
    free(back);
}

/* Between them, the lengths have the factors of every kind of butterfly. */
static void signals(void) {
    filter_signals(LONGEST);
    filter_signals(960);
    filter_signals(882);
}

static void images(void) {
    static kiss_fft_cpx pixels[PIXELS], spectrum[PIXELS];
    static const int sides[] = {SIDE, SIDE};
    kiss_fftnd_cfg forward = kiss_fftnd_alloc(sides, 2, 0, NULL, NULL), back = kiss_fftnd_alloc(sides, 2, 1, NULL, NULL);
    for (int at = 0; at < PIXELS; at++) pixels[at] = (kiss_fft_cpx){.r = noise()};
    for (int i = 0; i < IMAGES; i++) {
        kiss_fftnd(forward, pixels, spectrum);
        for (int at = 0; at < PIXELS; at++) {
            spectrum[at].r /= PIXELS;
            spectrum[at].i /= PIXELS;
        }
        kiss_fftnd(back, spectrum, pixels);
    }
    printf("sum %lx\n", sample(0, pixels, sizeof pixels));
    free(forward);
    free(back);
}

int main(int argc, char **argv) {
    return run_workload((struct workload[]){{"signal", signals}, {"image", images}, {0}}, argc, argv);
}
