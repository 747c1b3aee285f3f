// The unwinder itself, through <unwind.h>: it walks our frames and runs their cleanups.
// flags: -fexceptions
#include "../support/check.h"
#include <setjmp.h>
#include <unwind.h>

static jmp_buf end_of_stack;
static int trail;

static void record(int *digit) { trail = trail * 10 + *digit; }

static _Unwind_Reason_Code stop(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                                struct _Unwind_Exception *exception, struct _Unwind_Context *context, void *argument) {
    if (trail > 100) longjmp(end_of_stack, 1);
    return _URC_NO_REASON;
}

static void descend(int depth) {
    static struct _Unwind_Exception exception;
    int digit __attribute__((cleanup(record))) = depth;
    if (depth < 3) descend(depth + 1);
    else _Unwind_ForcedUnwind(&exception, stop, 0);
    digit = 9;
}

int main(void) {
    void (*volatile start)(int) = descend;
    if (!setjmp(end_of_stack)) start(1);
    CHECK(trail == 321);
}
