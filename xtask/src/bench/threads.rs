//! `cargo xtask bench --threads`: the wall time of `sqlite3.c` on two threads against one.

use std::fs;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use xtask::programs::PROGRAMS;

use super::compilers::Compiler;
use crate::usage::median;

pub fn run(keelcc: &Compiler, rounds: u32) -> Result<()> {
    let sqlite =
        PROGRAMS.iter().find(|program| program.name == "sqlite").context("SQLite is not listed")?;
    let (source, object) =
        (sqlite.fetch()?.join("sqlite3.c"), xtask::target_dir().join("threads.o"));
    let compile = |threads: u32| -> Result<(f64, Vec<u8>)> {
        let (mut command, start) = (keelcc.command(), Instant::now());
        command.args(sqlite.flags).arg(format!("-fkeel-threads={threads}"));
        xtask::run(command.arg("-c").arg(&source).arg("-o").arg(&object))?;
        Ok((start.elapsed().as_secs_f64(), fs::read(&object)?))
    };
    let mut pairs = Vec::new();
    for _ in 0..rounds {
        let (one, two) = (compile(1)?, compile(2)?);
        ensure!(one.1 == two.1, "the objects differ");
        pairs.push((one.0, two.0 / one.0));
    }
    let (seconds, ratio) =
        (median(pairs.iter().map(|it| it.0)), median(pairs.iter().map(|it| it.1)));
    println!(
        "One thread takes {seconds:.2} s, and two take {ratio:.3} of that, for the same object."
    );
    Ok(())
}
