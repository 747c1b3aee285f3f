// Nested scopes, and arrays whose lengths are known only at run time.
static int sum(int rows, int columns, int table[rows][columns]) {
    return table[rows - 1][columns - 1]; // stop:
    // gdb: print *table => {0, 1, 2}
}

int main(int argc, char **argv) {
    int depth = 1, rows = argc + 1;
    {
        int depth = 2;
        for (int depth = 3; depth < 4; depth++) {
            static char mark = 'm';
            rows += mark == 0; // stop:
            // gdb: print depth => = 3
            // gdb: print mark => 109 'm'
        }
        rows += depth - 2; // stop:
        // gdb: print depth => = 2
        // gdb: print mark => No symbol "mark"
    }
    int table[rows][rows + 1];
    for (int i = 0; i < rows; i++)
        for (int j = 0; j <= rows; j++)
            table[i][j] = 10 * i + j;
    depth += !argv; // stop:
    // gdb: print depth => = 1
    // gdb: print table => {{0, 1, 2}, {10, 11, 12}}
    // gdb: print sizeof table => = 24
    return sum(rows, rows + 1, table) != 12;
}
