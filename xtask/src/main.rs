//! `cargo xtask`: test set-up, benchmarks and long campaigns.

mod bench;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use xtask::targets::Target;
use xtask::{cargo, packages, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Install the Debian packages that the tests need, then run the tests
    Test {
        /// Passed on to the tests, such as a part of their names
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Compare keelcc with other compilers on real programs
    Bench(bench::Options),
    /// Run the generated tests on many seeds; failing programs are kept in target/tmp
    Campaign {
        #[arg(value_enum)]
        generator: Generator,
        /// Only for this processor [default: all]
        #[arg(long, value_parser = Target::named)]
        target: Option<Target>,
        /// The first seed
        #[arg(long, default_value_t = 1000)]
        seed: u32,
        /// How many seeds
        #[arg(long, default_value_t = 5000)]
        count: u32,
    },
}

#[derive(Clone, Copy, ValueEnum)]
enum Generator {
    /// Random IR: the interpreter against the optimizer and native code
    Ir,
    /// Random signatures: calls between gcc's code and ours
    Abi,
    /// Csmith's random C: our programs against gcc's
    Csmith,
    /// Random costs and schedules, on every program in tests/c
    Decisions,
}

impl Generator {
    /// What the names of its tests hold.
    fn filter(self) -> &'static str {
        match self {
            Generator::Ir => "random::compiled::",
            Generator::Abi => "abi::",
            Generator::Csmith => "csmith::",
            Generator::Decisions => "c/",
        }
    }
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { arguments } => {
            packages::install(&packages::for_tests())?;
            // A test is ignored only for lack of a tool, and now none is lacking.
            run(cargo()
                .args(["test", "--locked", "--workspace", "--", "--include-ignored"])
                .args(arguments))
        }
        Task::Bench(options) => bench::run(&options),
        Task::Campaign { generator, target, seed, count } => {
            packages::install(&packages::for_tests())?;
            if matches!(generator, Generator::Csmith) {
                packages::install(&packages::csmith())?;
            }
            let mut suite = cargo();
            suite.envs(target.map(|target| ("KEEL_TARGET", target.name)));
            suite.env("KEEL_SEEDS", format!("{seed}..{}", u64::from(seed) + u64::from(count)));
            run(suite.args([
                "test",
                "--package=keelcc",
                "--test=suite",
                "--",
                "--quiet",
                generator.filter(),
            ]))
        }
    }
}
