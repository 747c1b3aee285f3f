// A switch in a loop, recursion, and more live values than registers.
enum operation { PUSH, ADD, TWICE, GCD, STOP };
static volatile unsigned char program[] = {PUSH, 18, PUSH, 6, TWICE, GCD, PUSH, 4, ADD, STOP};
static int stack[8], data[5] = {5, 3, 9, 1, 7};
volatile long sink;

static int gcd(int a, int b) {
    if (b == 0)
        return a;
    return gcd(b, a % b);
}

__attribute__((noinline)) static int interpret(int counter) {
    int top = 0;
    for (;;) {
        enum operation operation = program[counter];
        counter++;
        switch (operation) {
        case PUSH:
            stack[top] = program[counter];
            top++;
            counter++;
            break;
        case ADD:
            top--;
            stack[top - 1] += stack[top];
            break;
        case TWICE:
            stack[top - 1] *= 2;
            break;
        case GCD:
            top--;
            stack[top - 1] = gcd(stack[top - 1], stack[top]);
            break;
        default:
            return stack[0];
        }
    }
}

__attribute__((noinline)) static void sort(int *items, int count) {
    for (int i = 1; i < count; i++) {
        int item = items[i];
        int j = i;
        while (j > 0 && items[j - 1] > item) {
            items[j] = items[j - 1];
            j--;
        }
        items[j] = item;
    }
}

int main(void) {
    long a = program[1], b = a * 3, c = b ^ a, d = c + program[3], e = d * d;
    long f = e - b, g = f / 7, h = g << 2, k = h | a, m = k - c;
    int result = interpret(0);
    sort(data, program[7] + 1);
    sink = a + b + c + d + e;
    sink = f + g + h + k + m;
    return result != 10 || data[0] != 1;
}
