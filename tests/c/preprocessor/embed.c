// #embed with its parameters, and __has_embed. This file is its own resource.
#include "../support/check.h"
#include <string.h>

#define TWO (1 + 1)
#define SELF "embed.c"

#if __has_embed(SELF) != __STDC_EMBED_FOUND__ || __has_embed(SELF limit(0)) != __STDC_EMBED_EMPTY__
#error the resource is there
#elif __has_embed("absent.bin") || __has_embed(SELF vendor::limit(x y) prefix(,)) || __has_embed(SELF other)
#error a missing file or an unknown parameter gives __STDC_EMBED_NOT_FOUND__
#endif

static const char start[] = {
#embed SELF __limit__(TWO * 3) prefix('<', ) suffix(, '>', 0) if_empty(1)
};

int main(void) {
    int nothing =
#embed SELF limit(0) prefix(1 +) suffix(+1) if_empty((7))
        ;
    CHECK(!strcmp(start, "<// #em>") && nothing == 7);
}
