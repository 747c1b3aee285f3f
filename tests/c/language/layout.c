// Sizes, alignments and bit-fields, as in gcc.
#include "../support/check.h"
#include <stddef.h>
#include <stdint.h>

#define LAYOUT(size, align, ...) \
    _Static_assert(sizeof(__VA_ARGS__) == size && _Alignof(__VA_ARGS__) == align, #__VA_ARGS__)
#define PACKED __attribute__((packed))

typedef int __attribute__((aligned(1))) LooseInt;
struct WideVector { char c; char __attribute__((vector_size(32))) v; };

LAYOUT(0, 1, struct {});
LAYOUT(32, 16, struct { char c; long double d; });
LAYOUT(4, 4, struct { char c; int b : 24; });
LAYOUT(8, 4, struct { char c; int b : 25; });
#ifdef __aarch64__
LAYOUT(8, 4, struct { char c; int : 0; char d; });
LAYOUT(8, 8, struct { char c; long : 3; });
LAYOUT(32, 16, struct { char c; int : 0 __attribute__((aligned(16))); char d; });
_Static_assert(sizeof(struct WideVector) == 48, "aligned to 16");
#else
LAYOUT(5, 1, struct { char c; int : 0; char d; });
LAYOUT(2, 1, struct { char c; long : 3; });
_Static_assert(sizeof(struct WideVector) == 64, "aligned to its size");
#endif
LAYOUT(5, 1, struct PACKED { char c; int i; });
LAYOUT(6, 2, struct { char c; int i PACKED __attribute__((aligned(2))); });
LAYOUT(5, 1, struct { char c; LooseInt i; });
LAYOUT(64, 64, struct { _Alignas(64) char c; });
LAYOUT(8, 8, struct { char c; long tail[]; });
LAYOUT(4, 4, union { char c[3]; int b : 2; });
#pragma pack(push, 2)
LAYOUT(10, 2, struct { char c; long l; });
LAYOUT(6, 2, struct { char c; int b : 30; });
#pragma pack(pop)
LAYOUT(16, 8, struct { char c; long l; });

struct Nested { char c; struct { short s; union { int i[3]; }; }; };
_Static_assert(offsetof(struct Nested, i[2]) == 16, "through anonymous members");
_Static_assert((size_t)&((struct Nested *)0)->s == 4, "the classic offsetof");

struct Fields { unsigned small : 3; int negative : 5; _Bool flag : 1; unsigned full : 32; char plain; uint64_t wide : 40; };
struct PACKED Straddling { signed char low : 5; uint64_t all : 64; int odd : 21; };
HAS_TYPE(((struct Fields *)0)->small + 0, int);
HAS_TYPE(((struct Fields *)0)->full + 0, unsigned);

/* A member that needs no alignment ignores `packed`, even if a later attribute changes its type. */
#define OFFSET(...) __builtin_offsetof(struct { char first; __VA_ARGS__; }, m)
#define WIDENED __attribute__((mode(SI)))
_Static_assert(OFFSET(char m PACKED WIDENED) == 4 && OFFSET(char WIDENED m PACKED) == 4, "");
_Static_assert(OFFSET(char m WIDENED PACKED) == 1 && OFFSET(char PACKED m WIDENED) == 1, "");
_Static_assert(OFFSET(short m PACKED WIDENED) == 1, "");
_Static_assert(OFFSET(char m PACKED __attribute__((vector_size(8)))) == 8, "");

typedef _Atomic long __attribute__((aligned(1))) loose_atomic;
_Static_assert(_Alignof(struct { loose_atomic (__attribute__((aligned(2))) inner); }) == 8, "");
_Static_assert(_Alignof(struct { loose_atomic plain; }) == 1, "");

int main(void) {
    struct Fields storage = {.plain = 'x'}, *f = OPAQUE(&storage);
    CHECK((f->small = 13) == 5 && (f->negative = 17) == -15 && (f->flag = 4) == 1);
    CHECK(f->small - 6 < 0 && (f->small += 3) == 0 && f->small-- == 0 && f->small == 7);
    f->wide = -1;
    CHECK(f->wide == 0xffffffffff && f->wide + 1 == 0 && f->wide + 1L == 1L << 40);
    CHECK(f->negative == -15 && f->flag && f->plain == 'x' && f->full == 0);

    struct Straddling packed = {-1, 0x0123456789abcdef, -5}, *s = OPAQUE(&packed);
    CHECK(sizeof packed == 12 && s->all == 0x0123456789abcdef);
    s->all = ~s->all;
    CHECK(s->low == -1 && s->all == 0xfedcba9876543210 && s->odd == -5);

    /* Fields are allocated from the end that has the lowest address, statically and at run time. */
    union Bytes { struct { unsigned first : 4, second : 8; }; unsigned char bytes[4]; };
    static const union Bytes fixed = {{1, 0x23}};
    union Bytes computed = {{OPAQUE(1), OPAQUE(0x23)}};
    int is_big = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__;
    CHECK(fixed.bytes[0] == (is_big ? 0x12 : 0x31) && fixed.bytes[1] == (is_big ? 0x30 : 0x02));
    CHECK(computed.bytes[0] == fixed.bytes[0] && computed.bytes[1] == fixed.bytes[1]);

    _Alignas(128) char aligned;
    static char also __attribute__((aligned(256)));
    CHECK(OPAQUE((uintptr_t)&aligned) % 128 == 0 && OPAQUE((uintptr_t)&also) % 256 == 0);
}
