//! `cargo xtask`: test set-up, benchmarks and long campaigns.

mod bench;
mod packages;

use anyhow::Result;
use clap::Parser;
use xtask::{cargo, run};

#[derive(Parser)]
#[command(bin_name = "cargo xtask", about)]
enum Task {
    /// Install the Debian packages that the tests need, then run the tests
    Test {
        /// Passed on to `cargo test`
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Compare keelcc with other compilers on real programs
    Bench(bench::Options),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { arguments } => {
            packages::install(packages::FOR_TESTS)?;
            run(cargo().args(["test", "--locked", "--workspace"]).args(arguments))
        }
        Task::Bench(options) => bench::run(&options),
    }
}
