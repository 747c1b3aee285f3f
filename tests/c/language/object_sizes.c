// `__builtin_object_size` follows members, merges, loops and allocations; its dynamic form, sizes
// that only the running program knows.
#include <stdlib.h>

#include "../support/check.h"

#define MOST(p) __builtin_object_size(p, 0)
#define MEMBER(p) __builtin_object_size(p, 1)
#define LEAST(p) __builtin_object_size(p, 2)
#define DYNAMIC(p) __builtin_dynamic_object_size(p, 0)
#define DYNAMIC_MEMBER(p) __builtin_dynamic_object_size(p, 1)
#define UNKNOWN ((size_t)-1)

struct record { char name[8]; int count; union { char text[4]; long wide; }; char tail[2]; };
extern char elsewhere[24] __attribute__((weak));
static __thread char own[12];

__attribute__((alloc_size(2, 3), noipa)) void *table(int tag, size_t rows, int width) { return malloc(999); }
typedef void *allocator(int, size_t, int) __attribute__((alloc_size(2)));
struct hooks { allocator *rows; void *(*cells)(int, size_t, int) __attribute__((alloc_size(2, 3))); };
char buffer[6], *const fixed_place = buffer + 1;
static size_t member_room(char *p) { return MEMBER(p); }
static char *name_of(struct record *r) { return r->name; }

__attribute__((noipa)) void through_pointers(struct record *r, int flag) {
    CHECK(MEMBER(r->name + 3) == 5 && MEMBER(&r->count) == 4 && MEMBER(r->text) == 4);
    CHECK(MEMBER(r->tail) == UNKNOWN && MOST(r->name) == UNKNOWN);
    char *name = name_of(r);
    CHECK(member_room(r->name) == 8 && MEMBER(name) == 8);
    CHECK(MEMBER(flag ? r->name : r->text) == 8);
    CHECK(DYNAMIC_MEMBER(&r->name[flag]) == 8 - flag);
    // A pointer that has left a member for its struct is not bound by the member.
    CHECK(MEMBER((char *)&r->count - 8) >= 12);
}

__attribute__((noipa)) void merges(int flag, size_t n) {
    char a[8], b[20], *p = flag ? a : b + 4;
    CHECK(MOST(p) == 16 && LEAST(p) == 8 && DYNAMIC(p) == (flag ? 8 : 16));
    char *q = b + 2;
    for (size_t i = 0; i < n; i++) CHECK(DYNAMIC(q) == 18 - i), q++;
    CHECK(MOST(q) <= 18 || MOST(q) == UNKNOWN);
    CHECK(LEAST(q) == 0 && DYNAMIC(b + 21 + n) == 0 && DYNAMIC(b - n) == 0);
}

__attribute__((noipa)) void allocations(size_t n) {
    char variable[n], *heap = malloc(n), *rows = table(0, n, 3);
    CHECK(DYNAMIC(variable) == n && DYNAMIC(heap + 1) == n - 1 && DYNAMIC(rows) == 3 * n);
    char *fixed = table(0, 4, 5), *resized = realloc(0, 7);
    CHECK(MOST(heap) == UNKNOWN && MOST(fixed) == 20 && MOST(resized) == 7);
    struct record *cut = malloc(5);
    CHECK(MEMBER(cut->name) == 5);
    struct record *next = (struct record *)(&((struct record *)table(0, 1, 99))->count + 1);
    char *copy = __builtin_strcpy(fixed + 2, "a");
    CHECK(MEMBER(next->tail) == 99 - 12 - __builtin_offsetof(struct record, tail) && MOST(copy) == 18);
    CHECK(MOST(own - 1) == 0 && MOST(elsewhere + 4) == 20 && MOST(own) == 12);
}

__attribute__((noipa)) void indirect(struct hooks *hooks, const char *text) {
    char *rows = hooks->rows(0, 4, 5), *cells = (*hooks->cells)(0, 4, 5);
    char *end = __builtin_mempcpy(cells, text, 3);
    CHECK(MOST(rows) == 4 && MOST(cells) == 20 && MOST(end) == 17 && MOST(fixed_place) == 5);
}

static inline char *append(char *end, const char *text) { return __builtin_stpcpy(end, text); }

__attribute__((noipa)) void ends_of_texts(void) {
    static const char padded[9] = "xyz";
    char a[16], *first = __builtin_stpcpy(a, "ab"), *second = append(first, padded + 1);
    char *found = __builtin_strchr(a, 0);
    CHECK(MOST(first) == 14 && LEAST(second) == 12 && DYNAMIC(second) == 12 && DYNAMIC(found) == 12);
}

struct header { int length, type; };
struct message { struct header header; char body[20], tail[4]; };

static inline char *body_of(struct header *header) { return (char *)(header + 1); }

__attribute__((noipa)) void leaving_members(struct message *elsewhere, long one) {
    struct message m;
    char *body = (char *)(&m.header + 1), *inside = (char *)&m.header + 7;
    CHECK(MEMBER(body) == 0 && DYNAMIC_MEMBER(body) == 0 && MEMBER(inside) == 1);
    struct message other;
    char *handed = body_of(&other.header);
    CHECK(MEMBER(handed) == 0 && DYNAMIC_MEMBER(handed) == 24 && DYNAMIC_MEMBER(handed + one) == 23);
    CHECK(DYNAMIC_MEMBER((char *)&m.header + 8 * one) == 0 && MEMBER(&elsewhere->header + 1) == 0);
    CHECK(MEMBER(m.body + 20) == 0 && MEMBER(&m.tail[-4]) == 0 && DYNAMIC_MEMBER(&m.tail[-one]) == 0);
    void *member = m.body;
    CHECK(MEMBER(m.tail - 1) == sizeof m.tail && DYNAMIC_MEMBER((char *)member - 8) == sizeof m);
}

// `alloc_size` holds whichever declaration has it.
void *redeclared(size_t) __attribute__((alloc_size(1)));
__attribute__((noipa)) void *redeclared(size_t n) { return malloc(99); }
__attribute__((copy(redeclared), noipa)) void *copied(size_t n) { return malloc(99); }

static inline __attribute__((access(read_only, 1, 2))) size_t promised(char *p, size_t n) { return MOST(p); }
__attribute__((noipa)) size_t constant_of_promise(char *p) { return promised(p, 1); }
__attribute__((access(write_only, 1, 2), noipa)) size_t described(int *p, size_t n) { return DYNAMIC(p); }
__attribute__((noipa)) size_t by_value(struct record r) { return MOST(r.name); }

int main(void) {
    struct record r = {0};
    CHECK(MEMBER(r.tail) == 2 && MOST(&r.count) == sizeof r - 8);
    struct { int count; char mark[0], rest[8]; _Complex double number; } s;
    CHECK(MEMBER(s.mark) == 0 && MOST(s.mark) == 28 && MEMBER(&__real__ s.number) == 8);
#ifdef __OPTIMIZE__
    through_pointers(&r, 1);
    merges(0, 3), merges(1, 5);
    allocations(9);
    indirect(&(struct hooks){table, table}, "abc");
    ends_of_texts();
    leaving_members(&(struct message){0}, 1);
    char *first = redeclared(3), *second = copied(5);
    CHECK(MOST(first) == 3 && MOST(second) == 5 && constant_of_promise(r.name) == UNKNOWN);
    CHECK(described(&r.count, 1) == sizeof(int) && by_value(r) == sizeof r);
    CHECK(described(&r.count, -1) > 1ul << 60);
#endif
}
