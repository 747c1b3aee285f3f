// Stepping follows the lines of the source.
static int square(int n) {
    int result = n * n;
    return result;
}

int main(void) {
    int total = 0; // stop:
    for (int i = 1; i < 3; i++) {
        if (i == 1)
            total += 10;
        else
            total += square(i);
    }
    return total != 14;
}
// gdb: next => for (int i
// gdb: next => if (i == 1)
// gdb: next => total += 10
// gdb: next => for (int i
// gdb: next => if (i == 1)
// gdb: next => total += square
// gdb: step => square (n=2) at stepping.c:3
// gdb: next => return result
// gdb: finish => Value returned is $1 = 4
// gdb: next => for (int i
// gdb: next => return total
// gdb: print total => = 14
