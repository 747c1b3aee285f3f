/* What the drivers share. */
#pragma once
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The training of a profile has another. */
#ifndef DATA_SEED
#define DATA_SEED 1
#endif

static void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

static unsigned next_random(void) {
    static unsigned long long state = DATA_SEED;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return state >> 33;
}

/* A checksum of every 61st byte, which costs next to nothing beside the work that it checks. */
static unsigned long sample(unsigned long sum, const void *bytes, size_t length) {
    for (size_t at = 0; at < length; at += 61)
        sum = sum * 31 + ((const unsigned char *)bytes)[at];
    return sum;
}
