VPATH = ../src
CFLAGS = -O2 -g -Wall -Werror -MMD -MP
CPPFLAGS = -DHAVE_STRNLEN=1 -DSIZEOF_LONG=$(shell echo __SIZEOF_LONG__ | $(CC) -E -P -)
LDLIBS = -lm

main: main.o libcircle.a

libcircle.a: circle.o
	$(AR) rcs $@ $^

-include *.d
