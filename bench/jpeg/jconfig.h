/* The public settings that libjpeg-turbo's build would choose, without SIMD. */
#define JPEG_LIB_VERSION 62
#define BITS_IN_JSAMPLE 8
#define MEM_SRCDST_SUPPORTED 1
