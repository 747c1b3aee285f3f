// A copy of a large struct is a call of `memcpy`, which cannot also be a thread's variable.
// has: 'memcpy' cannot be thread-local
_Thread_local int memcpy;
struct large { char bytes[1000]; };

void copy(struct large *to, struct large *from) {
    *to = *from;
    memcpy++;
}
