// The edit distance of two strings.
long run(void *memory) {
    int *row = memory, n = 3000;
    char *a = (char *)(row + n + 1), *b = a + n;
    for (int i = 0; i < n; i++) {
        a[i] = i * i % 13;
        b[i] = i * 7 % 11;
    }
    for (int j = 0; j <= n; j++)
        row[j] = j;
    for (int i = 1; i <= n; i++) {
        int diagonal = row[0];
        row[0] = i;
        for (int j = 1; j <= n; j++) {
            int best = diagonal + (a[i - 1] != b[j - 1]);
            diagonal = row[j];
            if (diagonal + 1 < best)
                best = diagonal + 1;
            if (row[j - 1] + 1 < best)
                best = row[j - 1] + 1;
            row[j] = best;
        }
    }
    return row[n];
}
