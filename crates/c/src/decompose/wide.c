/* Arithmetic on integers of more than 128 bits, each an array of `count` limbs, the lowest first. A
   result replaces the first operand. The parser reads each paragraph as a static inline function. */
void __keel_wide_extend(unsigned long *a, int count, int width, int is_signed) {
    int top = (width - 1) / 64, unused = 63 - (width - 1) % 64, i;
    unsigned long high = a[top] << unused;
    a[top] = is_signed ? (unsigned long)((long)high >> unused) : high >> unused;
    for (i = top + 1; i < count; i++) a[i] = is_signed ? (unsigned long)((long)high >> 63) : 0;
}

void __keel_wide_resize(unsigned long *to, int count, unsigned long *from, int known, int is_signed) {
    unsigned long fill = is_signed ? (unsigned long)((long)from[known - 1] >> 63) : 0;
    int i;
    for (i = 0; i < count; i++) to[i] = i < known ? from[i] : fill;
}

unsigned long __keel_wide_add(unsigned long *a, int count, unsigned long *b) {
    __uint128_t sum = 0;
    int i;
    for (i = 0; i < count; i++) {
        sum = (sum >> 64) + a[i] + b[i];
        a[i] = (unsigned long)sum;
    }
    return (unsigned long)(sum >> 64);
}

void __keel_wide_negate(unsigned long *a, int count) {
    unsigned long carry = 1;
    int i;
    for (i = 0; i < count; i++) {
        a[i] = ~a[i] + carry;
        carry &= a[i] == 0;
    }
}

void __keel_wide_and(unsigned long *a, int count, unsigned long *b) {
    while (count--) a[count] &= b[count];
}

void __keel_wide_or(unsigned long *a, int count, unsigned long *b) {
    while (count--) a[count] |= b[count];
}

void __keel_wide_xor(unsigned long *a, int count, unsigned long *b) {
    while (count--) a[count] ^= b[count];
}

/* From the highest limb down, so that each is read before a product reaches it. */
void __keel_wide_multiply(unsigned long *a, int count, unsigned long *b) {
    int i, j;
    for (i = count - 1; i >= 0; i--) {
        __uint128_t factor = a[i], sum = 0;
        a[i] = 0;
        for (j = 0; i + j < count; j++) {
            sum = (sum >> 64) + a[i + j] + factor * b[j];
            a[i + j] = (unsigned long)sum;
        }
    }
}

void __keel_wide_shift_left(unsigned long *a, int count, int distance) {
    int whole = (int)((unsigned)distance / 64), bits = distance & 63, i;
    for (i = count - 1; i >= 0; i--) {
        unsigned long high = i >= whole ? a[i - whole] : 0, low = i > whole ? a[i - whole - 1] : 0;
        a[i] = high << bits | low >> 1 >> (63 - bits);
    }
}

void __keel_wide_shift_right(unsigned long *a, int count, int distance, int is_signed) {
    unsigned long fill = is_signed ? (unsigned long)((long)a[count - 1] >> 63) : 0;
    int whole = (int)((unsigned)distance / 64), bits = distance & 63, i;
    for (i = 0; i < count; i++) {
        unsigned long low = i + whole < count ? a[i + whole] : fill;
        unsigned long high = i + whole + 1 < count ? a[i + whole + 1] : fill;
        a[i] = low >> bits | high << 1 << (63 - bits);
    }
}

int __keel_wide_compare(unsigned long *a, int count, unsigned long *b, int is_signed) {
    if (is_signed && (long)(a[count - 1] ^ b[count - 1]) < 0) return (long)a[count - 1] < 0 ? -1 : 1;
    while (count--) {
        if (a[count] != b[count]) return a[count] < b[count] ? -1 : 1;
    }
    return 0;
}

/* Gives whether it was negative. */
int __keel_wide_drop_sign(unsigned long *a, int count, int is_signed) {
    int is_negative = is_signed && (long)a[count - 1] < 0;
    if (is_negative) __keel_wide_negate(a, count);
    return is_negative;
}

/* Takes the divisor, whose highest bit is set, from the `length + 1` limbs of `rest` as often as it
   goes. The guess from their highest limbs is at most two too large. */
unsigned long __keel_wide_next_digit(unsigned long *rest, unsigned long *divisor, int length) {
    __uint128_t guess = ((__uint128_t)rest[length] << 64 | rest[length - 1]) / divisor[length - 1];
    unsigned long digit = guess >> 64 ? ~0ul : (unsigned long)guess, borrow = 0;
    int i;
    for (i = 0; i < length; i++) {
        __uint128_t taken = (__uint128_t)digit * divisor[i] + borrow;
        borrow = (unsigned long)(taken >> 64) + (rest[i] < (unsigned long)taken);
        rest[i] -= (unsigned long)taken;
    }
    for (rest[length] -= borrow; rest[length] != 0; digit--) {
        rest[length] += __keel_wide_add(rest, length, divisor);
    }
    return digit;
}

/* Long division. It also changes `b`. */
void __keel_wide_divide(unsigned long *a, int count, unsigned long *b, int is_signed, int wants_rest) {
    int is_negative = __keel_wide_drop_sign(a, count, is_signed);
    int flips = __keel_wide_drop_sign(b, count, is_signed), length = count, shift, i;
    unsigned long *rest = __builtin_alloca(sizeof *rest * ((unsigned long)count + 1));
    while (length > 1 && b[length - 1] == 0) length--;
    shift = __builtin_clzl(b[length - 1] | 1);
    __keel_wide_resize(rest, count + 1, a, count, 0);
    __keel_wide_shift_left(rest, count + 1, shift);
    __keel_wide_shift_left(b, length, shift);
    for (i = count - 1; i >= 0; i--) {
        a[i] = i + length > count ? 0 : __keel_wide_next_digit(rest + i, b, length);
    }
    if (wants_rest) {
        __keel_wide_shift_right(rest, count, shift, 0);
        __keel_wide_resize(a, count, rest, count, 0);
    }
    if (wants_rest ? is_negative : is_negative != flips) __keel_wide_negate(a, count);
}

/* How many bits it takes. */
int __keel_wide_length(unsigned long *a, int count) {
    while (count--) {
        if (a[count] != 0) return 64 * (count + 1) - __builtin_clzl(a[count]);
    }
    return 0;
}

int __keel_wide_ones(unsigned long *a, int count) {
    int ones = 0;
    while (count--) ones += __builtin_popcountl(a[count]);
    return ones;
}

/* Keeps `digits` bits, the last of which tells whether any more are set, so that the number is
   rounded only once. */
__extension__ _Float128 __keel_wide_to_float(unsigned long *a, int count, int is_signed, int digits) {
    int is_negative = __keel_wide_drop_sign(a, count, is_signed), ones = __keel_wide_ones(a, count);
    int length = __keel_wide_length(a, count), dropped = length > digits ? length - digits : 0;
    __int128_t kept;
    _Float128 number;
    __keel_wide_shift_right(a, count, dropped, 0);
    kept = (__int128_t)a[1] << 64 | a[0] | (__keel_wide_ones(a, 2) != ones);
    for (number = is_negative ? -kept : kept; dropped > 0; dropped -= 63) {
        number *= 1ul << (dropped < 63 ? dropped : 63);
    }
    return number;
}

/* `a` is zero. */
__extension__ void __keel_wide_from_float(unsigned long *a, int count, _Float128 number) {
    int exponent;
    __builtin_memcpy(a, &number, sizeof number);
    exponent = (int)(a[1] >> 48 & 0x7fff) - 16383 - 112;
    a[1] = (a[1] & ((1ul << 48) - 1)) | 1ul << 48;
    if (exponent < 0) __keel_wide_shift_right(a, count, -exponent, 0);
    else __keel_wide_shift_left(a, count, exponent);
    if (__builtin_signbit(number)) __keel_wide_negate(a, count);
}
