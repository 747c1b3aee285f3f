/* For a driver with several workloads: driver WORKLOAD SCALE runs one of them SCALE times. */
#include "driver.h"

struct workload { const char *name; void (*run)(void); };

/* An entry without a name ends the list. */
static int run_workload(const struct workload *workload, int argc, char **argv) {
    require(argc == 3, "reading the arguments");
    while (workload->name && strcmp(workload->name, argv[1]) != 0) workload++;
    require(workload->name != NULL, "finding the workload");
    for (int round = atoi(argv[2]); round > 0; round--) workload->run();
    return 0;
}
