// Saved with a byte-order mark, CRLF and lone CR, a form feed, Latin-1 and no final newline.
#include "../support/check.h"
#define JOINED 1 + \  
 2
/* café */ int ma\
in(void) {
    CHECK(JOINED == 3 && __LINE__ == 8 && sizeof "é" == 2 && "é"[0] == (char)0xe9);
}