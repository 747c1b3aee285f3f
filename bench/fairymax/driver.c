/* Has Fairy-Max play chess against itself, to a fixed depth: driver play SCALE.
 *
 * The engine is one file that is steered through its global variables, so it is included here. */
#include "../support/driver.h"

#define main engine_main
#include "fairymax.c"
#undef main

enum { MOVES = 2, DEPTH = 6, HASH_ENTRIES = 1 << 18 };
/* Milliseconds that never pass. With more, the engine would look for commands as it searches. */
enum { NO_TIME_LIMIT = 100000000 };

/* In the engine, N counts positions, I is infinity, and a move goes from square K to square L. */
static void play_move(void) {
    Ticks = GetTickCount();
    N = 0;
    K = I;
    require(D(Side, -I, I, Q, O, LL | 9 * S, 3) == I, "finding a move");
    printf("%02x to %02x: score %d after %d positions\n", K, L, Score, N);
    Side ^= BLACK ^ WHITE;
}

int main(int argc, char **argv) {
    require(argc == 3, "reading the arguments");
    U = HASH_ENTRIES - 1;
    A = calloc(HASH_ENTRIES, sizeof *A);
    InitEngine();
    LoadGame("normal");
    InitGame();
    MaxDepth = DEPTH;
    Randomize = DATA_SEED != 1;
    tlim = NO_TIME_LIMIT;
    for (int moves = MOVES * atoi(argv[2]); moves > 0; moves--) play_move();
    return 0;
}
