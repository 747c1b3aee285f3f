//! When the world around the compiler goes wrong: full disks, closed pipes, signals and odd names.

use anyhow::{Result, ensure};
use xtask::targets::Target;

use super::{HELLO, contains, trials};
use crate::support::Scratch;

trials! {
    on [Target::host()];
    a_failed_write_leaves_nothing,
    a_closed_pipe_is_no_panic,
    a_signal_leaves_nothing,
    an_ignored_signal_stays_ignored,
    any_name_survives_a_long_link,
    any_name_survives_in_a_rule_for_make needs "make",
    any_name_survives_in_line_markers,
}

fn a_failed_write_leaves_nothing(scratch: &Scratch) -> Result<()> {
    scratch.write("large.c", format!("{HELLO}char table[1 << 20] = {{1}};\n"))?;
    scratch.refuses("-c large.c -o /dev/full", "No space left on device")?;
    for stage in ["-c", ""] {
        let limited = format!(r#"ulimit -f 100; ! TMPDIR=. "$CC" {stage} large.c 2>&1"#);
        contains(&scratch.script(&limited)?, "File too large")?;
    }
    ensure!(scratch.files()? == ["large.c"], "left behind: {:?}", scratch.files()?);
    Ok(())
}

fn a_closed_pipe_is_no_panic(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", format!("#warning hello\n{HELLO}"))?;
    let statuses = scratch.script(
        r#"mkfifo pipe; exec 3<>pipe 4>pipe 3<&-
           "$CC" -v -c -fopt-info-all -O2 hello.c 2>&4; echo $?
           "$CC" -w -E hello.c 2>&1 >&4 || echo $?
           "$CC" -fnonsense 2>&4 || echo $?"#,
    )?;
    ensure!(statuses == "0\n1\n1\n", "{statuses}");
    Ok(())
}

/// A linker that begins its output, sends this signal to the compiler, and then does `rest`.
fn write_linker(scratch: &Scratch, signal: &str, rest: &str) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    scratch.write("ld", format!("#!/bin/sh\necho half > a.out; kill -{signal} $PPID\n{rest}\n"))?;
    scratch.run("chmod", "+x ld").map(drop)
}

fn a_signal_leaves_nothing(scratch: &Scratch) -> Result<()> {
    for (signal, status) in [("INT", "130\n"), ("TERM", "143\n"), ("HUP", "129\n")] {
        write_linker(scratch, signal, "while kill -0 $PPID; do sleep 0.05; done")?;
        let ended =
            scratch.script(r#"TMPDIR=. env --default-signal "$CC" -B. hello.c || echo $?"#)?;
        ensure!(ended == status, "{signal} gives the status {ended}");
        ensure!(scratch.files()? == ["hello.c", "ld"], "left behind: {:?}", scratch.files()?);
    }
    Ok(())
}

fn an_ignored_signal_stays_ignored(scratch: &Scratch) -> Result<()> {
    write_linker(scratch, "HUP", r#"exec ld "$@""#)?;
    scratch.script(r#"trap '' HUP; "$CC" -B. hello.c"#)?;
    scratch.prints("hello\n")
}

fn any_name_survives_a_long_link(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    // More than the kernel lets a command line hold.
    let folders = format!("-L{}\n", "x".repeat(200)).repeat(3000);
    scratch.write("words", format!("{folders} '-o@it\\'s' \"a \\\"b\\\\ $c.o\""))?;
    scratch.script(
        r#""$CC" -c hello.c -o 'a "b\ $c.o'; touch "it's"; (ulimit -s 2048; "$CC" @words); mv "@it's" a.out"#,
    )?;
    scratch.prints("hello\n")
}

fn any_name_survives_in_a_rule_for_make(scratch: &Scratch) -> Result<()> {
    scratch.write("Makefile", "main.o: main.c\n\t$(CC) -MMD -MP -c main.c\n-include main.d\n")?;
    for name in ["a b#c$d:e.h", "50%.h", "CC=false.h", "a|b.h", "caf\u{e9} (1).h"] {
        scratch.write(name, "")?;
        scratch.write(
            "main.c",
            format!("#if __has_include(\"{name}\")\n#include \"{name}\"\n#endif\n"),
        )?;
        let rebuilds = r#"for change in : touch rm; do
                              rm -f main.[do]; make -s; touch -d yesterday *; $change "$NAME"
                              make -q main.o || echo $change $?
                          done"#;
        let printed = scratch.script(&format!("NAME='{name}'; {rebuilds}"))?;
        ensure!(printed == "touch 1\nrm 1\n", "with '{name}': {printed}");
    }
    scratch.write("a;b.h", "")?;
    scratch.refuses("-M -include a;b.h main.c", "make cannot name")
}

fn any_name_survives_in_line_markers(scratch: &Scratch) -> Result<()> {
    let name = "a \"b\\\tc\n\u{e9}.c";
    scratch.write(
        name,
        "#include <stdio.h>\nint main(void) { printf(\"%s\", __builtin_FILE()); }\n",
    )?;
    scratch.script(r#""$CC" -E *.c > text.i; "$CC" text.i"#)?;
    scratch.prints(name)
}
