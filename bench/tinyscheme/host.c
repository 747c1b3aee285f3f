/* Runs a Scheme program: host PROGRAM SCALE. The program finds SCALE in the variable `scale`. */
#include "../support/driver.h"
#include "scheme-private.h"

static void load(scheme *interpreter, const char *path) {
    FILE *file = fopen(path, "r");
    require(file != NULL, path);
    scheme_load_named_file(interpreter, file, path);
    require(interpreter->retcode == 0, path);
    fclose(file);
}

int main(int argc, char **argv) {
    require(argc == 3, "reading the arguments");
    scheme *interpreter = scheme_init_new();
    scheme_set_output_port_file(interpreter, stdout);
    load(interpreter, PRELUDE);
    pointer name = mk_symbol(interpreter, "scale");
    scheme_define(interpreter, interpreter->global_env, name, mk_integer(interpreter, atoi(argv[2])));
    load(interpreter, argv[1]);
    return 0;
}
