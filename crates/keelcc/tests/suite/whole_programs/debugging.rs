//! A debugger sees the files of a program as it does without `-flto`.

use anyhow::{Result, ensure};
use libtest_mimic::Trial;
use xtask::packages;
use xtask::targets::Target;

use super::{compile, says};
use crate::support::{Scratch, run_in, test_on};

pub fn tests() -> Vec<Trial> {
    let trial = |version: &'static str| {
        let name = format!("whole_programs::a_debugger_sees_each_file::{version}");
        test_on(Target::host(), &name, &packages::debuggers(), move |scratch| {
            check(scratch, version)
        })
    };
    vec![trial("-gdwarf-4"), trial("-gdwarf-5")]
}

fn check(scratch: &Scratch, version: &str) -> Result<()> {
    compile(scratch, &format!("-flto {version} -g3"), &[
        ("main.c", "#define OWN 1\nstruct state { int first; }; static volatile struct state same = {11}; int outer(int), bare(int);
            int main(int count, char **words) {\nreturn outer(count + 4) + same.first + bare(count) - 45;\n}"),
        ("bare.c -g0", "int bare(int n) { return n; }"),
    ])?;
    // Its name is relative to another folder.
    std::fs::create_dir(scratch.path("sub"))?;
    scratch.write("sub/inner.c", "#define OWN 2\nstruct state { long second; }; static volatile struct state same = {22}; volatile int global = 6; int outer(int);
        __attribute__((noinline)) int stop(int depth) {\nreturn depth + same.second;\n}
        __attribute__((always_inline)) inline int outer(int given) {\nint doubled = stop(given); return doubled + global;\n}")?;
    let command = ["-O2", "-flto", version, "-g3", "-c", "inner.c"];
    run_in(scratch.path("sub").as_ref(), crate::support::KEELCC, command)?.with_status(0)?;
    scratch.keelcc("main.o bare.o sub/inner.o")?;
    let checked = scratch.attempt("readelf", "--debug-dump a.out")?.with_status(0)?;
    ensure!(checked.stderr.is_empty(), "{}", checked.stderr);

    let commands = "list main\nprint OWN\nbreak inner.c:4\nrun\nbacktrace\nprint same\nprint OWN\nup\nup\nprint same\nprint global\ncontinue\n";
    scratch.write("commands", commands)?;
    let shown = scratch.run("gdb", "--batch --nx -x commands a.out")?;
    says(
        &shown,
        "#0...stop (depth=...5) at inner.c:4...#1...outer (given=...sub/inner.c:7...#2...main (...at main.c:5",
    )?;
    says(
        &shown,
        "$1 = 1...{second = 22} $3 = 2...int doubled = stop(given)...{first = 11} $5 = 6...exited normally",
    )
}
