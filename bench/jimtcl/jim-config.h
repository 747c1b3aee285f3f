/* The public settings that Jim's build would choose, without UTF-8. */
#define JIM_VERSION 81
#define HAVE_LONG_LONG
#define SIZEOF_INT __SIZEOF_INT__
