/* Decides random formulas, with three literals in a clause: driver solve SCALE. */
#include "../support/workloads.h"
#include "picosat.h"

/* At this ratio of clauses to variables, about half of the formulas can be satisfied. */
enum { VARIABLES = 150, CLAUSES = VARIABLES * 426 / 100, LITERALS = 3, FORMULAS = 4, NO_LIMIT = -1 };

static void decide(void) {
    PicoSAT *solver = picosat_init();
    for (int clause = 0; clause < CLAUSES; clause++) {
        for (int i = 0; i < LITERALS; i++) {
            int variable = next_random() % VARIABLES + 1;
            picosat_add(solver, next_random() % 2 ? variable : -variable);
        }
        picosat_add(solver, 0);
    }
    int verdict = picosat_sat(solver, NO_LIMIT);
    printf("verdict %d after %llu propagations\n", verdict, picosat_propagations(solver));
    picosat_reset(solver);
}

static void solve(void) {
    for (int i = 0; i < FORMULAS; i++) decide();
}

int main(int argc, char **argv) { return run_workload((struct workload[]){{"solve", solve}, {0}}, argc, argv); }
