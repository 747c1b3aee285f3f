/* The private settings that libjpeg-turbo's build would choose. */
#define INLINE inline __attribute__((always_inline))
#define THREAD_LOCAL _Thread_local
#define SIZEOF_SIZE_T __SIZEOF_POINTER__
#ifdef __GNUC__
#define HAVE_BUILTIN_CTZL
#endif
#define FALLTHROUGH
#define PACKAGE_NAME "libjpeg-turbo"
#define VERSION "2.1.5"
#define BUILD ""
