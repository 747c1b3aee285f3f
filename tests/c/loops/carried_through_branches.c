// The carry depends on the one before only through a branch, and so is no mere value of the last iteration.
#include "../support/check.h"

__attribute__((noipa)) static int negate(unsigned short *digit, unsigned short *end) {
    int carry = 1;
    for (; digit < end; digit++) {
        int sum = 9 - *digit + carry;
        if (sum < 10) {
            *digit = sum;
            carry = 0;
        } else {
            *digit = 0;
            carry = 1;
        }
    }
    return carry;
}

int main(void) {
    unsigned short digits[40];
    for (int i = 0; i < 40; i++) digits[i] = i < 30 ? 0 : 3;
    CHECK(negate(digits, digits + 40) == 0);
    for (int i = 0; i < 40; i++) CHECK(digits[i] == (i < 30 ? 0 : i == 30 ? 7 : 6));
    return 0;
}
