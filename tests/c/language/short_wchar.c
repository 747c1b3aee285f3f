// Wide literals are UTF-16.
// flags: -fshort-wchar
#include "../support/check.h"
#include <stddef.h>
#include <stdint.h>

int main(void) {
    const wchar_t text[] = L"a" "\U0001F600";
    HAS_TYPE(L'a', unsigned short);
    CHECK(sizeof text == 8 && text[1] == 0xd83d && text[2] == 0xde00 && L'\xffff' > 0);
    CHECK(WCHAR_MAX == 65535 && WCHAR_MIN == 0 && __SIZEOF_WCHAR_T__ == 2);
}
