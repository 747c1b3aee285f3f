// An interpreter of byte code.
long run(void *memory) {
    unsigned char *code = memory;
    for (int i = 0; i < 64; i++)
        code[i] = i == 63 ? 7 : i * 5 % 7;
    long a = 1, b = 2, turns = 300000;
    for (int next = 0;;)
        switch (code[next++]) {
        case 0: a += b; break;
        case 1: a ^= a >> 7; break;
        case 2: b -= a & 15; break;
        case 3: a *= 3; break;
        case 4: b = b << 1 | a & 1; break;
        case 5: a = -a; break;
        case 6: b += next; break;
        default:
            if (--turns == 0)
                return a + b;
            next = 0;
        }
}
