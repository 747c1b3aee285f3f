/* x264's public settings: progressive video of eight bits, in any chroma format. */
#define X264_GPL 1
#define X264_INTERLACED 0
#define X264_BIT_DEPTH 8
#define X264_CHROMA_FORMAT 0
#define X264_VERSION ""
