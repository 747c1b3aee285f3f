//! Coverage-guided fuzzing of the parsers, with `cargo fuzz` and the programs in `fuzz/`.
//!
//! Our own tests are the first inputs. Those that reach new code are kept for the next run.

use std::fs;

use anyhow::{Context, Result};
use clap::ValueEnum;

/// Larger tests are cut off here.
const LONGEST_INPUT: usize = 12_000;

/// An input that takes longer is a hang. One that only runs into a stated limit takes less.
const SECONDS_PER_INPUT: u32 = 60;

const MEGABYTES: u32 = 4096;

#[derive(clap::Args)]
pub struct Options {
    parser: Parser,
    /// How long to fuzz
    #[arg(long, default_value_t = 1200, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// The seed of the mutations
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    seed: u32,
    /// Passed on to libFuzzer
    #[arg(last = true)]
    fuzzer_options: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Parser {
    /// The preprocessor, with what -E prints
    Preprocessor,
    /// The C parser and checker, and lowering to IR that must verify
    C,
    /// The IR's parser and verifier; what they accept must print and parse back
    Ir,
}

impl Parser {
    /// The name of its program, and the folders of its first inputs.
    fn program_and_tests(self) -> (&'static str, &'static [&'static str]) {
        match self {
            Parser::Preprocessor => {
                ("preprocessor", &["tests/c/preprocessor", "tests/errors", "crates/c/include"])
            }
            Parser::C => ("c", &["tests/c", "tests/errors"]),
            Parser::Ir => ("ir", &["tests/ir", "crates/ir/tests"]),
        }
    }
}

pub fn run(options: &Options) -> Result<()> {
    install_cargo_fuzz()?;
    let (program, tests) = options.parser.program_and_tests();
    let folder = super::folder().join("fuzz");
    let corpus = folder.join("corpus").join(program);
    let findings = folder.join("findings").join(program);
    fs::create_dir_all(&corpus)?;
    fs::create_dir_all(&findings)?;

    // The development profile has assertions and overflow checks, and builds quickly.
    let mut fuzz = xtask::cargo();
    fuzz.args(["fuzz", "run", "--sanitizer=none", "--dev", "--features=libfuzzer"]);
    // Tracing comparisons takes half the time, to guess the words that the dictionaries hold.
    fuzz.arg("--no-trace-compares");
    fuzz.arg("--target-dir").arg(folder.join("build")).arg(program).arg(corpus).args(tests);
    fuzz.args([
        "--".to_owned(),
        format!("-max_total_time={}", options.seconds),
        format!("-seed={}", options.seed),
        format!("-max_len={LONGEST_INPUT}"),
        format!("-timeout={SECONDS_PER_INPUT}"),
        format!("-rss_limit_mb={MEGABYTES}"),
        format!("-artifact_prefix={}/", findings.display()),
        "-print_final_stats=1".to_owned(),
    ]);
    xtask::run(fuzz.args(&options.fuzzer_options))
        .with_context(|| format!("any input that failed is in {}", findings.display()))
}

fn install_cargo_fuzz() -> Result<()> {
    if xtask::cargo().args(["fuzz", "--version"]).output()?.status.success() {
        return Ok(());
    }
    eprintln!("Installing cargo-fuzz");
    xtask::run(xtask::cargo().args(["install", "--locked", "cargo-fuzz"]))
}
