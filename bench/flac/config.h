/* The settings that FLAC's build would choose, without assembly, intrinsics and Ogg. */
#define FLAC__NO_ASM
#define FLAC__HAS_OGG 0
#define PACKAGE_VERSION "1.4.2"
#define CPU_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)
#define WORDS_BIGENDIAN CPU_IS_BIG_ENDIAN
#define ENABLE_64_BIT_WORDS 1
#ifdef __GNUC__
#define HAVE_BSWAP16
#define HAVE_BSWAP32
#endif
#define HAVE_FSEEKO
#define HAVE_INTTYPES_H
#define HAVE_LROUND 1
#define HAVE_STDINT_H
#define NDEBUG
