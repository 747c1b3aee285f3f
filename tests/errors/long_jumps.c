// flags: -Wall -Wextra
// has: note: it is changed here, after 'setjmp'
#include <setjmp.h>
jmp_buf buffer;
int work(void);

int changed(int same) {
    int stage = 0, after = 0;
    volatile int kept = 0;
    if (setjmp(buffer)) return same + kept + after + stage; // warning: 'stage' may have lost its value
    stage = kept = 1;
    work();
    return 0;
}

int set_again(void) {
    int status = 0;
    if (setjmp(buffer) == 0) {
        status = 1;
        work();
    } else {
        status = 2;
        return status;
    }
    return status;
}
