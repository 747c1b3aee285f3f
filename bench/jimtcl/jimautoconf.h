/* The private settings that Jim's build would choose, without extensions. */
#define HAVE_SYS_TIME_H
#define HAVE_UNISTD_H
#define TCL_LIBRARY "."
#define TCL_PLATFORM_OS "linux"
#define TCL_PLATFORM_PLATFORM "unix"
#define TCL_PLATFORM_PATH_SEPARATOR ":"
