#include "zlib.h"

#define LEVELS 1, 5, 9
enum { COMPRESSIONS = 1, EXPANSIONS = 12 };
#include "../support/compressor.h"

static size_t pack(int level) {
    uLongf length = sizeof packed;
    require(compress2(packed, &length, original, SIZE, level) == Z_OK, "compress2");
    return length;
}

static size_t unpack(size_t packed_length) {
    static uLong first_crc;
    uLongf length = sizeof unpacked;
    require(uncompress(unpacked, &length, packed, packed_length) == Z_OK, "uncompress");
    uLong crc = crc32(0, unpacked, length);
    require(first_crc == 0 || crc == first_crc, "the checksum");
    first_crc = crc;
    return length;
}
