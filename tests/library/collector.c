// A copying collector for an object file: it finds the stack maps in their section, and the frames by
// the unwinder. It moves every object at every allocation, and spoils the old copies.
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <unwind.h>

struct object {
    struct object *moved_to;
    long number;
    struct object *children[2];
};

extern const struct entry {
    _Unwind_Ptr return_address;
    long offset;
} __start_keel_roots[], __stop_keel_roots[];

long run(long depth);

enum { CAPACITY = 500 };
static struct object *space;
static int used;

static struct object *rescue(struct object *old) {
    if (old && !old->moved_to) {
        assert(used < CAPACITY);
        space[used] = *old;
        *old = (struct object){&space[used++], -1, {(void *)1, (void *)1}};
    }
    return old ? old->moved_to : NULL;
}

// The unwinder tells a frame's address one step after it has told its return address.
static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *data) {
    _Unwind_Ptr *return_address = data;
    for (const struct entry *entry = __start_keel_roots; entry < __stop_keel_roots; entry++) {
        struct object **root = (void *)(_Unwind_GetCFA(context) + entry->offset);
        if (entry->return_address == *return_address)
            *root = rescue(*root);
    }
    *return_address = _Unwind_GetIP(context);
    return _URC_NO_REASON;
}

struct object *allocate(void) {
    space = calloc(CAPACITY, sizeof *space);
    used = 0;
    _Unwind_Backtrace(visit, &(_Unwind_Ptr){0});
    for (int scanned = 0; scanned < used; scanned++)
        for (int side = 0; side < 2; side++)
            space[scanned].children[side] = rescue(space[scanned].children[side]);
    return &space[used++];
}

int main(void) {
    long sum = run(4);
    printf("%ld %d\n", sum, used);
}
