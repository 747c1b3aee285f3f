// The frame and return addresses of callers, found along the frame pointers.
// targets: x86_64 aarch64
#include "../support/check.h"

static void *frames[2], *returns[2];

__attribute__((noinline)) static int inner(void) {
    CHECK(__builtin_frame_address(1) == frames[1]);
    CHECK(__builtin_frame_address(2) == frames[0]);
    CHECK(__builtin_return_address(1) == returns[1]);
    CHECK(__builtin_return_address(2) == returns[0]);
    return 0;
}

__attribute__((noinline)) static int middle(void) {
    frames[1] = __builtin_frame_address(0);
    returns[1] = __builtin_return_address(0);
    return inner();
}

int main(void) {
    frames[0] = __builtin_frame_address(0);
    returns[0] = __builtin_return_address(0);
    return middle();
}
