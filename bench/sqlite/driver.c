/* Runs a file of SQL on a fresh database in memory, SCALE times: driver SCRIPT SCALE. */
#include <stdio.h>
#include <stdlib.h>

#include "sqlite3.h"

static int print_row(void *unused, int count, char **values, char **names) {
    for (int i = 0; i < count; i++)
        printf("%s%c", values[i] ? values[i] : "NULL", i + 1 < count ? '|' : '\n');
    return 0;
}

int main(int argc, char **argv) {
    static char script[1 << 16];
    FILE *file = argc == 3 ? fopen(argv[1], "r") : NULL;
    if (!file || fread(script, 1, sizeof script, file) == sizeof script) {
        fprintf(stderr, "usage: %s SCRIPT SCALE, with a script under 64 KiB\n", argv[0]);
        return 2;
    }
    for (int round = atoi(argv[2]); round > 0; round--) {
        sqlite3 *database;
        if (sqlite3_open(":memory:", &database) != SQLITE_OK ||
            sqlite3_exec(database, script, print_row, NULL, NULL) != SQLITE_OK) {
            fprintf(stderr, "%s\n", sqlite3_errmsg(database));
            return 1;
        }
        sqlite3_close(database);
    }
    return 0;
}
