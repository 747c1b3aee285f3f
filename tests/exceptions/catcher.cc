// Throws through each function of frames.c at each of its calls in turn, and prints what the
// cleanups saw. The values that it keeps in callee-saved registers must survive.
#include <cstdio>

static int countdown;

extern "C" {
long nested(long), crowded(long), results(long), throwing_cleanup(long), dynamic_frame(long), transparent(long);

void note(long value) { std::printf(" %ld", value); }

long step(long value) {
    if (countdown-- == 0) throw value;
    return value % 1000 + 11;
}

struct Pair { long first, second; };
double step_double(double value) { return step(value) + 0.25; }
long double step_long_double(long double value) { return step(value) + 0.5L; }
Pair step_pair(long value) { return {step(value), value}; }
}

static volatile long source = 2;

int main() {
    long (*const frames[])(long) = {nested, crowded, results, throwing_cleanup, dynamic_frame, transparent};
    for (auto frame : frames) {
        for (int chosen = 0;; chosen++) {
            long a = source * 3, b = source * 5, c = source * 7, d = source * 11;
            double real = source * 0.5;
            countdown = chosen;
            try {
                std::printf(" returned %ld\n", frame(source));
                break;
            } catch (long thrown) {
                std::printf(" caught %ld with %ld %ld %ld %ld %g\n", thrown, a, b, c, d, real);
            }
        }
    }
}
