//! `cargo xtask bench --loops`: typical loops at `-O3`, which is the vectorizer's benchmark.

use std::fs;
use std::process::Command;

use anyhow::Result;

use super::Options;
use super::compilers::{self, Compiler};
use super::report::{Row, print_table};
use crate::usage;

const COMPILERS: [&str; 2] = ["gcc -O3", "keelcc -O3"];

pub fn run(options: &Options) -> Result<()> {
    let prepare = |name: &&str| compilers::prepare(name, options.target, options);
    let compilers = COMPILERS.iter().map(prepare).collect::<Result<Vec<_>>>()?;
    let dir = xtask::target_dir().join("bench/loops");
    fs::create_dir_all(&dir)?;
    let build = |compiler: &Compiler| {
        let (source, program) =
            (xtask::workspace().join("bench/loops.c"), dir.join(&compiler.name));
        xtask::run(compiler.command().arg(source).arg("-o").arg(&program)).map(|()| program)
    };
    let programs = compilers.iter().map(build).collect::<Result<Vec<_>>>()?;
    let names = String::from_utf8(usage::measure(&mut Command::new(&programs[0]))?.output)?;
    let row = |name: &str| {
        let seconds = usage::time_in_turns(&programs, &[name], &dir, options.rounds)?;
        let named = compilers.iter().map(|compiler| compiler.name.clone()).zip(seconds);
        Ok(Row::of(name, named.collect(), 1.0, "s"))
    };
    print_table("Run time", &compilers, &names.lines().map(row).collect::<Result<Vec<_>>>()?);
    Ok(())
}
