// The byte in a set flag is the one that the macro names, and that gcc's code stores.
#include "../support/check.h"

int main(void) {
    unsigned char flag = 0;
    CHECK(__atomic_test_and_set(&flag, __ATOMIC_SEQ_CST) == 0);
    CHECK(flag == __GCC_ATOMIC_TEST_AND_SET_TRUEVAL);
    CHECK(__atomic_test_and_set(&flag, __ATOMIC_SEQ_CST) == 1);
}
