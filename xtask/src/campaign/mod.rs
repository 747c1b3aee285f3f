//! `cargo xtask campaign`: searches for faults that take too long for the test suite.

mod csmith;
mod fuzz;
mod headers;
mod process;
mod runner;
mod suite;
mod torture;
mod warnings;

use std::path::PathBuf;

use anyhow::Result;

#[derive(clap::Subcommand)]
pub enum Kind {
    /// Random IR: the interpreter against the optimizer and native code
    Ir(suite::Options),
    /// Random loops over arrays and operations on vectors, checked in the same way
    Arrays(suite::Options),
    /// Random signatures: calls between gcc's code and ours
    Abi(suite::Options),
    /// Random costs and schedules, on every program in tests/c
    Decisions(suite::Options),
    /// Csmith's random C: our programs against gcc's
    Csmith(csmith::Options),
    /// Each header of glibc and Linux, alone
    Headers(runner::Setup),
    /// Coverage-guided fuzzing of a parser
    Fuzz(fuzz::Options),
    /// GCC's gcc.c-torture/execute, at -O0, -O2 and -Os
    Torture(torture::Options),
    /// The benchmark's programs under -Wall -Wextra: no warning that gcc does not give
    Warnings(runner::Setup),
}

pub fn run(kind: &Kind) -> Result<()> {
    match kind {
        Kind::Ir(options) => suite::run("random::compiled::", options),
        Kind::Arrays(options) => suite::run("random::arrays::", options),
        Kind::Abi(options) => suite::run("abi::", options),
        Kind::Decisions(options) => suite::run("c/", options),
        Kind::Csmith(options) => csmith::run(options),
        Kind::Headers(setup) => headers::run(setup),
        Kind::Fuzz(options) => fuzz::run(options),
        Kind::Torture(options) => torture::run(options),
        Kind::Warnings(setup) => warnings::run(setup),
    }
}

/// Where campaigns keep their failing cases, and what they fetch or generate.
fn folder() -> PathBuf {
    xtask::target_dir().join("campaign")
}
