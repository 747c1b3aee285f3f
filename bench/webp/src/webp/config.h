/* libwebp's settings. It uses only the vector extensions that are named here: none. */
#define HAVE_BUILTIN_BSWAP16
#define HAVE_BUILTIN_BSWAP32
#define HAVE_BUILTIN_BSWAP64
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define WORDS_BIGENDIAN
#endif
