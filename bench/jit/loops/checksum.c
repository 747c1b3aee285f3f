// Builds the table of a CRC, and runs it over a buffer.
long run(void *memory) {
    unsigned *table = memory, crc = ~0u;
    unsigned char *bytes = (unsigned char *)(table + 256);
    for (unsigned i = 0; i < 256; i++) {
        unsigned entry = i;
        for (int bit = 0; bit < 8; bit++)
            entry = entry & 1 ? 0xedb88320 ^ entry >> 1 : entry >> 1;
        table[i] = entry;
    }
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < 100000; i++)
            bytes[i] = i * 31 + round;
        for (int i = 0; i < 100000; i++)
            crc = table[(crc ^ bytes[i]) & 255] ^ crc >> 8;
    }
    return crc;
}
