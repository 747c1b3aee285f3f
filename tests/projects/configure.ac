AC_INIT([circle], [1])
AM_INIT_AUTOMAKE([foreign subdir-objects])
AC_PROG_CC
LT_INIT
AC_CHECK_FUNCS([strnlen no_such_function])
AC_CHECK_SIZEOF([long])
AC_SEARCH_LIBS([acos], [m])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
