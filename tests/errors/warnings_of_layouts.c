// flags: -Wpacked
#include <stdlib.h>
#include <string.h>

typedef long long wide __attribute__((aligned(4), warn_if_not_aligned(8)));
typedef wide renamed;
struct loose { int a, b; wide c; }; // warning: 'struct loose' is aligned to 4, but a member expects 8
struct __attribute__((aligned(8))) shifted { int a; renamed b[2]; }; // warning: offset is 4, but should be a multiple of 8
struct __attribute__((aligned(8))) right { int a, b; wide c; };
struct pointing { int a; wide *b; struct loose c; };
struct __attribute__((warn_if_not_aligned(16))) line { int a; };
union around { struct line line; }; // warning: a member expects 16
struct own { long a; char b; int c __attribute__((warn_if_not_aligned(8))); }; // warning: offset is 12
_Static_assert(__builtin_has_attribute(struct line, warn_if_not_aligned(16)), "");

struct __attribute__((packed)) even { int a, b; }; // warning: 'packed' moves no member of 'struct even'
struct __attribute__((packed)) moved { char a; int b; char c[3]; };
struct __attribute__((packed)) shortened { int a; char b; };
struct __attribute__((packed)) bits { int a : 3, b : 29; };
struct in_place { int a; int b __attribute__((packed)); }; // warning: 'packed' does not move this member
struct out_of_place { char a; int b __attribute__((packed)); };

#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
#define REVERSED __attribute__((scalar_storage_order("little-endian")))
#else
#define REVERSED __attribute__((scalar_storage_order("big-endian")))
#endif
struct REVERSED packet { int words[2]; char text[4]; };
union mixed { struct packet packet; int word; }; // warning: another storage order than its union
union REVERSED alike { struct packet packet; int word; };
void take(void *);

int orders(struct packet *packet, void *bytes) {
    take(packet); // warning: argument 1 converts 'struct packet *' to 'void *', which has another storage order
    take((void *)packet);
    memcpy(bytes, packet, 4);
    __builtin_memcpy(bytes, packet, 4);
    __builtin_prefetch(packet);
    packet = bytes; // warning: which has another storage order
    packet = NULL;
    packet = __builtin_alloca(sizeof *packet);
    packet = malloc(sizeof *packet);
    take(packet->words); // warning: address of an array in reversed storage order
    take(packet->text);
    return packet->words[1] + sizeof packet->words;
}
