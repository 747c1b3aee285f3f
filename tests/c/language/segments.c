// `__seg_fs` and `__seg_gs`, with every kind of access.
// targets: x86_64
#include <asm/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "../support/check.h"

typedef int Ints __attribute__((vector_size(16)));
typedef long Longs __attribute__((vector_size(64)));
struct point { short x, y, z; };
struct block {
    long first;
    char text[5];
    unsigned low : 3, high : 9;
    double real;
    long double wide;
    float _Complex pair;
    struct point point;
    Ints lanes;
    Longs many;
} block = {7, "abcd", 1, 2, 1.5, 2.5, 1 + 2i, {1, 2, 3}, {1, 2, 3, 4}, {1, 2, 3, 4, 5, 6, 7, 8}};

_Static_assert(__SEG_FS && __SEG_GS, "");
_Static_assert(!__builtin_types_compatible_p(int __seg_gs *, int *), "");

__attribute__((noipa)) static int sum(struct point point) { return point.x + point.y + point.z; }
static struct point fetch(struct point __seg_gs *point) { return *point; }

int main(void) {
    void *self;
    __asm__("mov %%fs:0, %0" : "=r"(self));
    CHECK(*(void *__seg_fs *)0 == self);

    CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, &block) == 0);
    __seg_gs struct block *p = 0;
    CHECK(p->first++ == 7 && block.first == 8 && p->text[OPAQUE(2)] == 'c');
    p->high += 300, p->real *= 2, p->wide += 1, p->pair *= 2;
    CHECK(block.low == 1 && block.high == 302 && block.real == 3 && block.wide == 3.5 && block.pair == 2 + 4i);
    struct point point = p->point;
    CHECK(point.z == 3 && sum(p->point) == 6 && fetch(&p->point).y == 2);
    CHECK((p->point = (struct point){4, 5, 6}).y == 5 && sum(block.point) == 15);
    p->lanes += p->lanes, p->many += p->many, p->lanes[1] = 9;
    CHECK(block.lanes[3] == 8 && block.lanes[1] == 9 && block.many[7] == 16 && p->many[OPAQUE(1)] == 4);
    for (char __seg_gs *letter = p->text; *letter; letter++) *letter -= 32;
    CHECK(block.text[0] == 'A' && block.text[3] == 'D');
}
