// Bytes that are loaded in one block and joined by the first node of another.
__attribute__((noinline)) static unsigned joined(const unsigned char *p, int wanted) {
    unsigned high = p[0] << 8, low = p[1];
    if (high == 0x100 && low == 1) return 0;
    return wanted ? high | low : high;
}

int main(void) {
    unsigned char bytes[] = {2, 3};
    return joined(bytes, 1) != 0x203 || joined(bytes, 0) != 0x200;
}
