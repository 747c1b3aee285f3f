/* x264's private settings. What is not named is off: assembly, vector types, threads and OpenCL. */
#define SYS_LINUX 1
#define HAVE_MALLOC_H 1
#define HAVE_LOG2F 1
#define HAVE_STRTOK_R 1
#define HAVE_CLOCK_GETTIME 1
#define HAVE_GPL 1
#define HAVE_BITDEPTH8 1
#define HAVE_BITDEPTH10 0
#define HAVE_INTERLACED 0
#define HAVE_THREAD 0
#define HAVE_OPENCL 0
#define HAVE_MMX 0
#define ARCH_X86 0
#define ARCH_X86_64 0
#define STACK_ALIGNMENT 16
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define WORDS_BIGENDIAN 1
#endif
