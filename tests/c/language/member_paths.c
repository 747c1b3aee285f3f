// An access to one member of a struct leaves the others alone, unless the program hides the member.
// look: -O2
// in: past_array
// lacks: load
// in: past_characters
// lacks: load
// in: past_last_array
// lacks: load
// in: past_rows
// lacks: load
// in: past_other_inner
// lacks: load
// in: past_inner_array
// lacks: load
// in: past_inner_characters
// lacks: load
// in: past_other_struct
// lacks: load
// in: past_flexible
// lacks: load
// in: in_variable
// lacks: load
// in: overwritten
// count: 2 store
// in: pushes
// count: 1 load
#include "../support/check.h"

struct Point { int x; char name[4]; int y; };
struct Table { int n, v[8], m[2][2]; char c[8]; struct Point p[4], q, r; int last[4]; };
struct Other { int w[4], end; };
struct List { int n, items[]; };
struct Message { int n; unsigned char bytes[]; };
struct Hack { int n, items[1]; };
struct Roomy { struct Hack hack; int more[4], end; };
struct Marked { int n, start[0], first, second; };
struct Mixed { union { int words[2]; short halves[4]; } u; int n; };
struct __attribute__((may_alias)) Any { int w[4], end; };
#define APART __attribute__((noipa))

struct Table table;

APART int past_array(struct Table *a, struct Table *b, int i) { a->n = 1; b->v[i] = 2; return a->n; }
APART int past_characters(struct Table *a, int i) { a->n = 1; a->c[i] = 2; return a->n; }
APART int past_last_array(struct Table *a, int i) { (*a).n = 1; i[a->last] = 2; return a[0].n; }
APART int past_rows(struct Table *a, int i, int j) { a->v[i] = 1; a->m[i][j] = 2; return a->v[i]; }
APART int past_other_inner(struct Table *a, struct Table *b) { a->q.x = 1; b->r.x = 2; return a->q.x; }
APART int past_inner_array(struct Table *a, int i) { a->q.x = 1; a->p[i].x = 2; return a->q.x; }
APART int past_inner_characters(struct Point *p, struct Table *a, int i) { p->y = 1; a->p[i].name[i] = 2; return p->y; }
APART int past_other_struct(struct Table *a, struct Other *b, int i) { a->n = 1; b->w[i] = 2; return a->n; }
APART int past_flexible(struct List *list, int i) { list->n = 1; list->items[i] = 2; return list->n; }
APART int in_variable(int i) { table.n = 1; table.c[i] = 2; table.v[i] = 3; return table.n; }
APART int overwritten(struct Table *a, int i) { a->n = 1; int old = a->v[i]; a->n = 2; a->q.x = old; return old; }
APART void pushes(int count) { for (int i = 0; i < count; i++) table.v[table.n++] = i; }

APART int same_array(struct Table *a, struct Table *b, int i, int j) { a->v[i] = 1; b->v[j] = 2; return a->v[i]; }
APART int plain_pointer(struct Table *a, int *p, int i) { a->v[i] = 1; *p = 2; return a->v[i]; }
APART int inner_pointer(struct Table *a, struct Point *p, int i) { a->p[i].y = 1; p->y = 2; return a->p[i].y; }
APART int from_member(struct Table *a, int i) { a->q.x = 0; ((char *)a->v)[i] = 1; return a->q.x != 0; }
APART int copied(struct Table *a, int i) { a->q.x = 1; __builtin_memcpy((char *)a + i, &(int){2}, 4); return a->q.x; }
APART int whole(struct Table *a, struct Point *p) { a->q.x = 1; *p = (struct Point){2}; return a->q.x; }
APART int in_buffer(struct Table *a, int *p, int i) { a->c[i] = 0; *p = -1; return a->c[i] != 0; }
APART int nested(struct Message *outer, struct Message *inner, int i) { inner->n = 0; outer->bytes[i] = 1; return inner->n != 0; }
APART int beyond(struct Roomy *a, int i, int j) { a->more[j] = 1; a->hack.items[i] = 2; return a->more[j]; }
APART int from_marker(struct Marked *a, int i) { a->second = 1; a->start[i] = 2; return a->second; }
APART int in_union(struct Mixed *a, int i) { a->u.words[i] = 0; a->u.halves[i] = 1; return a->u.words[i] != 0; }
APART int by_attribute(struct Table *a, struct Any *b, int i) { a->n = 1; b->w[i] = 2; return a->n; }
APART int punned_variable(int i) { table.n = 1; ((struct Other *)&table)->w[i] = 2; return table.n; }
// The second struct replaces the first, so these stores must keep their order.
APART void replaced(struct Table *a, struct Table *b, int count) { for (int i = 0; i < count; i++) { b->n = 1; a->v[i] = 2; } }

int main(void) {
    struct Table *a = __builtin_calloc(2, sizeof *a);
    struct Other other;
    CHECK(past_array(a, a, 0) == 1 && past_characters(a, 0) == 1 && past_last_array(a, 3) == 1);
    CHECK(past_rows(a, 1, 1) == 1 && past_other_inner(a, a) == 1 && past_inner_array(a, 3) == 1);
    CHECK(past_inner_characters(&a->p[1], a, 1) == 1 && past_other_struct(a, &other, 0) == 1);
    CHECK(in_variable(0) == 1 && overwritten(a, 0) == 2 && a->n == 2);
    pushes(5);
    CHECK(table.n == 6 && table.v[5] == 4);

    CHECK(same_array(a, a, 1, 1) == 2 && plain_pointer(a, &a->v[1], 1) == 2 && inner_pointer(a, &a->p[2], 2) == 2);
    CHECK(from_member(a, (char *)&a->q.x - (char *)a->v) && copied(a, (char *)&a->q.x - (char *)a) == 2);
    CHECK(whole(a, &a->q) == 2 && in_buffer(a, (int *)a->c, 1) && by_attribute(a, (void *)a, 0) == 2);
    CHECK(punned_variable(0) == 2);
    replaced(a, (struct Table *)&a->v[2], 3);
    CHECK(a->v[2] == 2);

    void *memory = a;
    CHECK(past_flexible(memory, 0) == 1 && nested(memory, (void *)((struct Message *)memory)->bytes, 0));
    CHECK(beyond(memory, 2, 1) == 2 && from_marker(memory, 1) == 2 && in_union(memory, 0));
}
