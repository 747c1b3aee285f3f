/* Nonlinear least squares, and a system of nonlinear equations: driver fit|solve SCALE. */
#include "../support/workloads.h"
#include "cminpack.h"

enum { PEAKS = 20, PARAMETERS = 3 * PEAKS, POINTS = 1000, UNKNOWNS = 270, CONVERGED = 1, LAST_CONVERGED = 3 };
static const double TOLERANCE = 1e-10;

struct peak { double height, place, width; };

static double measured[POINTS], load;

static double noise(void) { return next_random() % 2001 / 1000.0 - 1; }

static double spectrum(const struct peak *peaks, int point) {
    double sum = 0;
    for (int i = 0; i < PEAKS; i++) {
        double offset = ((double)point * PEAKS / POINTS - peaks[i].place) / peaks[i].width;
        sum += peaks[i].height / (1 + offset * offset);
    }
    return sum;
}

static int misfit(void *context, int points, int count, const double *parameters, double *errors, int flag) {
    struct peak peaks[PEAKS];
    memcpy(peaks, parameters, sizeof peaks);
    for (int point = 0; point < points; point++) errors[point] = spectrum(peaks, point) - measured[point];
    return 0;
}

/* Finds overlapping peaks in a noisy spectrum, by Levenberg and Marquardt's method. */
static void fit(void) {
    enum { ROOM = POINTS * PARAMETERS + 5 * PARAMETERS + POINTS };
    static double parameters[PARAMETERS], errors[POINTS], room[ROOM];
    struct peak truth[PEAKS], guess[PEAKS];
    for (int i = 0; i < PEAKS; i++) {
        guess[i] = truth[i] = (struct peak){.height = 2, .place = i + 0.5, .width = 0.25};
        truth[i].height += noise();
        truth[i].place += noise() / 8;
    }
    for (int point = 0; point < POINTS; point++) measured[point] = spectrum(truth, point) + noise() / 50;
    memcpy(parameters, guess, sizeof guess);
    int pivots[PARAMETERS];
    int status = lmdif1(misfit, NULL, POINTS, PARAMETERS, parameters, errors, TOLERANCE, pivots, room, ROOM);
    require(status >= CONVERGED && status <= LAST_CONVERGED, "fitting");
    printf("error %a, sum %lx\n", enorm(POINTS, errors), sample(0, parameters, sizeof parameters));
}

static int imbalance(void *context, int count, const double *sag, double *forces, int flag) {
    for (int at = 0; at < count; at++) {
        double left = at > 0 ? sag[at - 1] : 0, right = at + 1 < count ? sag[at + 1] : 0;
        forces[at] = 3 * sag[at] - left - right + sag[at] * sag[at] * sag[at] - load;
    }
    return 0;
}

/* Finds the rest of a loaded chain on stiffening springs, by Powell's hybrid method. */
static void solve(void) {
    enum { ROOM = UNKNOWNS * (3 * UNKNOWNS + 13) / 2 };
    static double forces[UNKNOWNS], room[ROOM];
    double sag[UNKNOWNS] = {0};
    load = 1 + noise() / 4;
    require(hybrd1(imbalance, NULL, UNKNOWNS, sag, forces, TOLERANCE, room, ROOM) == CONVERGED, "solving");
    printf("error %a, sum %lx\n", enorm(UNKNOWNS, forces), sample(0, sag, sizeof sag));
}

int main(int argc, char **argv) {
    return run_workload((struct workload[]){{"fit", fit}, {"solve", solve}, {0}}, argc, argv);
}
