//! `keel run`, and what tools see of code in memory.

use anyhow::{Result, ensure};
use xtask::targets::Target;

use super::{HELLO, contains, trials};
use crate::support::{KEEL, Scratch};

trials! {
    on [Target::host()];
    a_script_runs_from_its_first_line,
    a_script_needs_no_tool_and_finds_libraries,
    a_script_that_cannot_run_says_why,
    gdb_sees_the_source_of_a_script needs "gdb",
}

const PROGRAM: &str = r#"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include "nearby.h"
#ident "version 1"
static _Thread_local int line = __LINE__;
__attribute__((constructor)) static void last(void) { printf("b"); }
__attribute__((constructor(200))) static void first(void) { printf("a"); }
__attribute__((destructor)) static void end(void) { puts("end"); }
static void leave(void) { puts("exit"); }
int main(int count, char **words) {
    atexit(leave);
    fprintf(stdout, " %d %s %s %s %g\n", line, words[0], words[1], words[2], cbrt(count * NINE));
    return STATUS;
}
"#;

fn a_script_runs_from_its_first_line(scratch: &Scratch) -> Result<()> {
    std::fs::create_dir(scratch.path("bin"))?;
    scratch.write("bin/script", format!("#!{KEEL} run -O1 -D STATUS=7{PROGRAM}"))?;
    scratch.write("bin/nearby.h", "#define NINE 9\n")?;
    let printed = scratch.script("chmod +x bin/script; bin/script --help 'a b' || echo $?")?;
    ensure!(printed == "ab 7 bin/script --help a b 3\nexit\nend\n7\n", "{printed}");
    Ok(())
}

fn a_script_needs_no_tool_and_finds_libraries(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    scratch.write("three.c", "int three(void) { return 3; }\n")?;
    scratch.write("user.c", "int three(void);\nint main(void) { return three(); }\n")?;
    scratch.keelcc("-shared -fPIC three.c -o libthree.so")?;
    scratch.keelcc("--emit=ir hello.c -o hello.kir")?;
    let printed = scratch.script(&format!(
        "PATH=; {KEEL} run hello.kir; {KEEL} run - < hello.c; {KEEL} run -L . -lthree -lm user.c || echo $?"
    ))?;
    ensure!(printed == "hello\nhello\n3\n", "{printed}");
    Ok(())
}

fn a_script_that_cannot_run_says_why(scratch: &Scratch) -> Result<()> {
    for (source, message) in [
        ("int main(void) { return x; }", "bad.c:1:25: error: 'x' is undeclared"),
        ("int f(void); int main(void) { return f(); }", "'f' is not defined"),
        ("int n;", "'main' is not defined"),
        ("asm(\"nop\"); int main(void) {}", "needs the system's assembler"),
    ] {
        scratch.write("bad.c", source)?;
        contains(&scratch.attempt(KEEL, "run bad.c")?.with_status(1)?.stderr, message)?;
    }
    contains(&scratch.attempt(KEEL, "run -O2")?.with_status(1)?.stderr, "no file to run")
}

fn gdb_sees_the_source_of_a_script(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "twice.c",
        "int twice(int n) {\n    return 2 * n;\n}\nint main(void) {\n    return twice(21);\n}\n",
    )?;
    let printed = scratch.script(&format!(
        "gdb -nx -batch -ex 'set breakpoint pending on' -ex 'break twice.c:2' -ex run -ex backtrace \\
        --args {KEEL} run -O0 -g twice.c"
    ))?;
    contains(&printed, "#0  twice (n=21) at twice.c:2")?;
    contains(&printed, "in main () at twice.c:5")
}
