//! `cargo xtask campaign`: searches for faults that take too long for the test suite.

mod csmith;
mod fuzz;
mod headers;
mod musl;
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
    /// Random inline assembly: what its operands hold, against gcc's build
    InlineAsm(suite::Options),
    /// Every program in tests/c under random options: our machine code against GNU as's
    Encodings(suite::Options),
    /// Random types with attributes: our layouts against gcc's
    Layouts(suite::Options),
    /// Random initializers that override each other: our values against gcc's
    Initializers(suite::Options),
    /// Random stores that give allocated memory new types: our values against gcc's
    Retyping(suite::Options),
    /// Random operations on bit-precise integers: our values against exact ones
    BitPrecise(suite::Options),
    /// Random expressions on halves and decimal numbers: our bits against gcc's
    FloatFormats(suite::Options),
    /// Random calls of the library on constants: our values against gcc's
    Folding(suite::Options),
    /// Loops as people write them, in random types and spellings: our values against gcc's
    Everyday(suite::Options),
    /// Random accesses to members, with `restrict` pointers and pure calls: our values against gcc's
    Aliasing(suite::Options),
    /// Random guarded floating-point operations, with traps on
    FloatTraps(suite::Options),
    /// Random tests of small integers, and loops in every spelling: our values against gcc's
    Ranges(suite::Options),
    /// Random statements, broken into lines at random: gcov's report against that of gcc's build
    Coverage(suite::Options),
    /// Random statements, built with their true profile and with a random one: our values against gcc's
    Profiles(suite::Options),
    /// Random code on the edge of faults: what the sanitizers report first, against gcc's build
    Sanitizers(suite::Options),
    /// Random OpenMP loops and clauses: our values against those of the serial program
    Openmp(suite::Options),
    /// Random options, costs and schedules, on every program in tests/c
    Decisions(suite::Options),
    /// Csmith's random C: our programs against gcc's
    Csmith(csmith::Options),
    /// Each header of glibc and Linux, alone
    Headers(runner::Crossed),
    /// Coverage-guided fuzzing of a parser
    Fuzz(fuzz::Options),
    /// musl's mathematical functions: our results and exception flags against Debian's
    Musl(musl::Options),
    /// The tests of GCC's own suite that run
    Torture(torture::Options),
    /// The benchmark's programs under -Wall -Wextra: no warning that gcc does not give
    Warnings(runner::Crossed),
}

pub fn run(kind: &Kind) -> Result<()> {
    match kind {
        Kind::Ir(options) => suite::run("random::compiled::", options),
        Kind::Arrays(options) => suite::run("random::arrays::", options),
        Kind::Abi(options) => suite::run("abi::", options),
        Kind::InlineAsm(options) => suite::run("inline_asm::", options),
        Kind::Encodings(options) => suite::run("encodings::", options),
        Kind::Layouts(options) => suite::run("layouts::", options),
        Kind::Initializers(options) => suite::run("initializers::", options),
        Kind::Aliasing(options) => suite::run("aliasing::", options),
        Kind::FloatFormats(options) => suite::run("float_formats::", options),
        Kind::Folding(options) => suite::run("folding::", options),
        Kind::BitPrecise(options) => suite::run("bit_precise::", options),
        Kind::Retyping(options) => suite::run("retyping::", options),
        Kind::Everyday(options) => suite::run("everyday::", options),
        Kind::FloatTraps(options) => suite::run("float_traps::", options),
        Kind::Ranges(options) => suite::run("ranges::", options),
        Kind::Coverage(options) => suite::run("coverage::seed", options),
        Kind::Profiles(options) => suite::run("profiles::seed", options),
        Kind::Sanitizers(options) => suite::run("sanitizers::random::", options),
        Kind::Openmp(options) => suite::run("openmp::", options),
        Kind::Decisions(options) => suite::run("c/", options),
        Kind::Csmith(options) => csmith::run(options),
        Kind::Headers(options) => headers::run(options),
        Kind::Fuzz(options) => fuzz::run(options),
        Kind::Musl(options) => musl::run(options),
        Kind::Torture(options) => torture::run(options),
        Kind::Warnings(options) => warnings::run(options),
    }
}

/// Where campaigns keep their failing cases, and what they fetch or generate.
fn folder() -> PathBuf {
    xtask::target_dir().join("campaign")
}
