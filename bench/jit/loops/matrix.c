// Multiplies two matrices.
long run(void *memory) {
    double *a = memory, *b = a + 40000, *c = b + 40000;
    int n = 200;
    for (int i = 0; i < n * n; i++) {
        a[i] = i % 7;
        b[i] = i % 5 - 1;
    }
    for (int round = 0; round < 4; round++)
        for (int i = 0; i < n; i++)
            for (int j = 0; j < n; j++) {
                double sum = round;
                for (int k = 0; k < n; k++)
                    sum += a[i * n + k] * b[k * n + j];
                c[i * n + j] = sum;
            }
    return c[12345] + c[777];
}
