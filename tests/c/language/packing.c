// The corners of gcc's layouts that the generator does not reach.
// flags: -w
#include "../support/check.h"

#define PACKED_TO(bytes) _Static_assert(_Alignof(struct { long member; }) == bytes, #bytes)

#pragma pack(0x2u)
PACKED_TO(2);
#pragma pack 1
#pragma pack(-1)
#pragma pack(push, 3)
PACKED_TO(2);
#pragma pack(push, 4, outer)
#pragma pack(push, 1)
#pragma pack(pop, 2)
PACKED_TO(1);
#pragma pack(pop, unknown)
PACKED_TO(4);
#pragma pack(push)
#pragma pack(pop, outer)
PACKED_TO(2);
#pragma pack()

typedef struct Later early __attribute__((aligned(2)));
struct Later { long member; };
typedef struct Later late __attribute__((aligned(2)));
struct Loose { char first; int second; } [[gnu::packed]];
typedef _Atomic struct { char bytes[2]; } pair;

int main(void) {
    CHECK(_Alignof(early) == 8 && _Alignof(late) == 2 && sizeof(struct Loose) == 8);
    CHECK(_Alignof(pair) == 2 && _Alignof(pair[2]) == 1);
}
