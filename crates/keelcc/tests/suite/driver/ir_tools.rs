//! `keel`, and the IR that `keelcc` prints and reads.

use anyhow::{Result, ensure};
use xtask::targets::Target;

use super::{HELLO, contains, trials};
use crate::support::{KEEL, Scratch};

trials! {
    on [Target::host()];
    c_goes_through_the_text_form,
    the_interpreter_reports_results_and_faults,
    a_fault_in_the_text_is_shown_with_a_caret,
}

fn c_goes_through_the_text_form(scratch: &Scratch) -> Result<()> {
    scratch.write("hello.c", HELLO)?;
    scratch.keelcc("--emit=ir hello.c -o hello.kir")?;
    scratch.run(KEEL, "opt hello.kir -o optimized.kir")?;
    ensure!(scratch.run(KEEL, "interpret optimized.kir")? == "hello\n");
    scratch.run(KEEL, "compile optimized.kir")?;
    scratch.keelcc("optimized.o")?;
    scratch.prints("hello\n")
}

fn the_interpreter_reports_results_and_faults(scratch: &Scratch) -> Result<()> {
    scratch.write(
        "f.kir",
        "keel 1\nfunction @f(%a: i32, %b: i32) -> i32 {\n%q = sdiv i32 %a, %b\nreturn %q\n}\n",
    )?;
    ensure!(scratch.run(KEEL, "interpret f.kir --entry f -42 -6")? == "7\n");
    let failure = scratch.attempt(KEEL, "interpret f.kir --entry f 1 0")?.with_status(1)?.stderr;
    contains(&failure, "undefined behaviour: a division by zero")?;
    contains(
        &scratch.attempt(KEEL, "opt --passes=nothing f.kir")?.with_status(1)?.stderr,
        "no pass named 'nothing'",
    )
}

fn a_fault_in_the_text_is_shown_with_a_caret(scratch: &Scratch) -> Result<()> {
    scratch.write("f.kir", "keel 1\nfunction @f() -> i32 {\n    return %x\n}\n")?;
    let message = scratch.attempt(KEEL, "compile f.kir")?.with_status(1)?.stderr;
    ensure!(
        message == "f.kir:3:12: error: %x is not defined\n    return %x\n           ^\n",
        "{message}"
    );
    ensure!(scratch.files()? == ["f.kir"]);
    Ok(())
}
