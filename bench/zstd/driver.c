#include "zstd.h"

#define LEVELS 3, 1, 2, 5, 7, 9
enum { COMPRESSIONS = 1, EXPANSIONS = 50 };
#include "../support/compressor.h"

static size_t pack(int level) {
    static ZSTD_CCtx *context;
    if (!context) context = ZSTD_createCCtx();
    size_t length = ZSTD_compressCCtx(context, packed, sizeof packed, original, SIZE, level);
    require(!ZSTD_isError(length), "ZSTD_compressCCtx");
    return length;
}

static size_t unpack(size_t packed_length) {
    static ZSTD_DCtx *context;
    if (!context) context = ZSTD_createDCtx();
    return ZSTD_decompressDCtx(context, unpacked, sizeof unpacked, packed, packed_length);
}
