// Scanning, hashing and a table: loops over bytes, with small helpers that get inlined.
static const char *volatile input = "to be 12 or not 345 to be";
static struct entry { unsigned hash; int count; } table[8];
volatile long sink;

static int is_digit(char c) {
    return c >= '0' && c <= '9';
}

static unsigned mix(unsigned hash, unsigned char byte) {
    unsigned rotated = hash << 5 | hash >> 27;
    return rotated ^ byte;
}

static int insert(unsigned hash) {
    int slot = hash & 7;
    int probes = 0;
    while (table[slot].count && table[slot].hash != hash) {
        slot = (slot + 1) & 7;
        probes++;
    }
    table[slot].hash = hash;
    table[slot].count++;
    return probes;
}

__attribute__((noinline)) static int scan(const char *text, int start) {
    int end = start;
    unsigned hash = 17;
    long number = 0;
    while (text[end] && text[end] != ' ') {
        char c = text[end];
        if (is_digit(c))
            number = number * 10 + (c - '0');
        else
            hash = mix(hash, c);
        end++;
    }
    if (number) {
        sink = number;
    } else {
        int probes = insert(hash);
        sink = probes;
    }
    return end;
}

int main(void) {
    const char *text = input;
    int position = 0;
    int words = 0;
    while (text[position]) {
        int end = scan(text, position);
        words++;
        position = end + (text[end] == ' ');
    }
    sink = words;
    return words != 8;
}
