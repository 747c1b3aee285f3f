/* As in gcc, the interface from before C89 is gone. */
#error "<varargs.h> is not supported; use <stdarg.h>"
