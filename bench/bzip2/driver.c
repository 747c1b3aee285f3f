#include "bzlib.h"

#define LEVELS 9
enum { COMPRESSIONS = 1, EXPANSIONS = 2 };
#include "../support/compressor.h"

static size_t pack(int level) {
    unsigned length = sizeof packed;
    int status = BZ2_bzBuffToBuffCompress((char *)packed, &length, (char *)original, SIZE, level, 0, 0);
    require(status == BZ_OK, "compressing");
    return length;
}

static size_t unpack(size_t packed_length) {
    unsigned length = sizeof unpacked;
    int status = BZ2_bzBuffToBuffDecompress((char *)unpacked, &length, (char *)packed, packed_length, 0, 0);
    require(status == BZ_OK, "decompressing");
    return length;
}
