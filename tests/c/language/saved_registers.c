// A conservative collector finds on the stack what its callers keep in registers.
#include "../support/check.h"
#include <unwind.h>

#define MARK(n) (0x5eed5eed0000ul + (n))

static char *top;

__attribute__((noipa)) static int marks_on_stack(void) {
    unsigned found = 0;
#ifdef __sparc__
    __asm__ volatile("flushw" ::: "memory");
#endif
    for (volatile unsigned long *word = __builtin_frame_address(0); (char *)word < top; word++)
        if (*word >> 16 == MARK(0) >> 16 && (*word & 0xffff) - 1 < 5) found |= 1 << (*word & 0xffff);
    return __builtin_popcount(found);
}

static int collect(void) {
    __builtin_unwind_init();
    return marks_on_stack();
}

__attribute__((noipa)) static unsigned long mark(int n) { return MARK(n); }

__attribute__((noipa)) static void mutate(void) {
    unsigned long a = mark(1), b = mark(2), c = mark(3), d = mark(4), e = mark(5);
    CHECK(collect() == 5);
    CHECK(a == mark(1) && b == mark(2) && c == mark(3) && d == mark(4) && e == mark(5));
}

#if __has_builtin(__builtin_dwarf_cfa)
static _Unwind_Reason_Code is_known(struct _Unwind_Context *context, void *address) {
    if (_Unwind_GetCFA(context) == *(_Unwind_Word *)address) *(_Unwind_Word *)address = 0;
    return _URC_NO_REASON;
}

__attribute__((noipa)) static void frame_is_the_unwinder_s(void) {
    _Unwind_Word address = (_Unwind_Word)__builtin_dwarf_cfa();
    _Unwind_Backtrace(is_known, &address);
    CHECK(address == 0);
}
#endif

int main(void) {
    top = __builtin_frame_address(0);
    mutate();
#if __has_builtin(__builtin_dwarf_cfa)
    frame_is_the_unwinder_s();
#endif
    return 0;
}
