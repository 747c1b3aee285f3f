// Without PIC, `%A` names the page of another module's symbol, and not that of its entry in the table.
// targets: aarch64
// look: -S -fno-pie --target=aarch64-linux-gnu
// has: add ..., :lo12:environ
// lacks: :got:environ // page
#include "../support/check.h"

extern char **environ;

int main(void) {
    char ***found;
#ifdef __PIC__
    __asm__("adrp %0, %A1\n\tldr %0, [%0, %L1]" : "=r"(found) : "S"(&environ));
#else
    __asm__("adrp %0, %A1 // page\n\tadd %0, %0, :lo12:%1" : "=r"(found) : "S"(&environ));
#endif
    CHECK(found == &environ);
}
