/* Modular powers of the size of keys, and arithmetic on far longer numbers: driver powers|digits SCALE. */
#include "../support/workloads.h"
#include "tommath.h"

enum { KEY_BYTES = 256, POWERS = 6, LONG_BYTES = 2800, DECIMAL = 10 };

static void check(mp_err error) { require(error == MP_OKAY, mp_error_to_string(error)); }

static void choose_odd(mp_int *number, int length) {
    static unsigned char bytes[LONG_BYTES];
    for (int at = 0; at < length; at++) bytes[at] = next_random();
    bytes[length - 1] |= 1;
    check(mp_from_ubin(number, bytes, length));
}

static void powers(void) {
    mp_int power, exponent, modulus;
    check(mp_init_multi(&power, &exponent, &modulus, NULL));
    choose_odd(&power, KEY_BYTES);
    choose_odd(&exponent, KEY_BYTES);
    choose_odd(&modulus, KEY_BYTES);
    for (int i = 0; i < POWERS; i++) check(mp_exptmod(&power, &exponent, &modulus, &power));
    printf("%x\n", mp_get_mag_u32(&power));
    mp_clear_multi(&power, &exponent, &modulus, NULL);
}

/* The geometric mean of two numbers, in decimal. */
static void digits(void) {
    static char text[3 * LONG_BYTES];
    mp_int first, second, mean;
    check(mp_init_multi(&first, &second, &mean, NULL));
    choose_odd(&first, LONG_BYTES);
    choose_odd(&second, LONG_BYTES);
    check(mp_mul(&first, &second, &mean));
    check(mp_sqrt(&mean, &mean));
    size_t length;
    check(mp_to_radix(&mean, text, sizeof text, &length, DECIMAL));
    printf("%zu digits, sum %lx\n", length, sample(0, text, length));
    mp_clear_multi(&first, &second, &mean, NULL);
}

int main(int argc, char **argv) {
    return run_workload((struct workload[]){{"powers", powers}, {"digits", digits}, {0}}, argc, argv);
}
