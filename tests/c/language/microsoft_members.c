// A member without a name may have any struct or union type.
// flags: -fms-extensions -Werror
#include "../support/check.h"

typedef union { int whole; char bytes[4]; } word;
struct header { short kind; };
struct message { struct header; word; struct tail { char last; }; };

int main(void) {
    struct message message = {{1}, .whole = 2, .last = 3};
    CHECK(sizeof message == 12 && message.kind + message.whole + message.last == 6 && sizeof(struct tail) == 1);
}
