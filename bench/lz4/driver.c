#include "lz4frame.h"

#define LEVELS 0, -1, -3, 1, 2, 4, 9
enum { COMPRESSIONS = 1, EXPANSIONS = 100 };
#include "../support/compressor.h"

static size_t pack(int level) {
    LZ4F_preferences_t preferences = {.compressionLevel = level};
    preferences.frameInfo.contentChecksumFlag = LZ4F_contentChecksumEnabled;
    size_t length = LZ4F_compressFrame(packed, sizeof packed, original, SIZE, &preferences);
    require(!LZ4F_isError(length), "LZ4F_compressFrame");
    return length;
}

static size_t unpack(size_t packed_length) {
    static LZ4F_dctx *context;
    if (!context) LZ4F_createDecompressionContext(&context, LZ4F_VERSION);
    size_t length = sizeof unpacked;
    size_t left = LZ4F_decompress(context, unpacked, &length, packed, &packed_length, NULL);
    require(left == 0, "LZ4F_decompress");
    return length;
}
