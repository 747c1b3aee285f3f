/* Runs a Tcl script: host SCRIPT SCALE. The script finds SCALE in the variable `scale`. */
#include "../support/driver.h"
#include "jim.h"

int main(int argc, char **argv) {
    require(argc == 3, "reading the arguments");
    Jim_Interp *tcl = Jim_CreateInterp();
    Jim_RegisterCoreCommands(tcl);
    Jim_SetVariableStrWithStr(tcl, "scale", argv[2]);
    int status = Jim_EvalFile(tcl, argv[1]);
    require(status == JIM_OK, Jim_String(Jim_GetResult(tcl)));
    Jim_FreeInterp(tcl);
    return 0;
}
