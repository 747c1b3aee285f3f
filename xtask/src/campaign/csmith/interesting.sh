#!/bin/sh
# Succeeds if reduced.c still shows the fault, and its behaviour is defined as far as gcc can tell.
#
# KEELCC and OPTIONS make the failing build. GCC and EMULATOR are the target's. FAULT is "compiler"
# if that build fails, and "program" if what it builds goes wrong.
set -eu
exec 2>/dev/null
source="-I/usr/include/csmith reduced.c"

valid() {
    $GCC -Werror=implicit -Werror=return-type -Werror=int-conversion -Werror=format \
        -Werror=incompatible-pointer-types -Werror=sequence-point -Werror=uninitialized "$@" $source
}

# A reduced program often never ends.
run() (
    ulimit -t 1
    exec "$@"
)

if [ "$FAULT" = compiler ]; then
    ! "$KEELCC" $OPTIONS -w -c $source || exit 1
    valid -fsyntax-only
    exit
fi

# The cheapest tests come first.
"$KEELCC" $OPTIONS -w $source -o keelcc.out
valid -ftrivial-auto-var-init=zero -o zero.out
expected=$(run $EMULATOR ./zero.out)
printed=$(run $EMULATOR ./keelcc.out) || printed=crash
[ "$printed" != "$expected" ]

# What it prints must depend neither on the optimizer nor on uninitialized variables.
valid -O1 -ftrivial-auto-var-init=pattern -o pattern.out
[ "$(run $EMULATOR ./pattern.out)" = "$expected" ]

# Csmith itself points to members of packed structs.
gcc -w -fsanitize=address,undefined -fno-sanitize=alignment -fno-sanitize-recover=all $source -o checked.out
run ./checked.out >/dev/null
