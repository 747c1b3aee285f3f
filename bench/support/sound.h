/* Sound for the audio codecs, a frame at a time. */
#include "driver.h"

enum { RATE = 48000, FRAME = RATE / 50, VOICES = 4 };

/* Sawtooth notes that fade, over a little noise. */
static void generate(short *samples, int channels) {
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
