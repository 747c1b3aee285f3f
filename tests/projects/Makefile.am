lib_LTLIBRARIES = libcircle.la
libcircle_la_SOURCES = src/circle.c

bin_PROGRAMS = main
main_SOURCES = src/main.c
main_LDADD = libcircle.la
