//! `cargo xtask`: test set-up, benchmarks and long campaigns.

mod bench;
mod campaign;
mod debian;
mod library;
mod process;
mod projects;
mod prove;
mod scale;
mod table;
mod usage;

use anyhow::Result;
use clap::Parser;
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
    /// Search for faults at length; failing cases are kept under target/
    #[command(subcommand)]
    Campaign(campaign::Kind),
    /// Build real projects with gcc and with keelcc, and run their own tests
    Projects(projects::Options),
    /// Build Debian's packages with keelcc in gcc's place, tests included
    Debian(debian::Options),
    /// Prove the optimizer's rewrite rules with an SMT solver
    Prove(prove::Options),
    /// Check that time and memory grow with the input, and that input past a limit is refused
    Scale(scale::Options),
    /// Install the C interface, or check the library in ways that take too long for the tests
    #[command(subcommand)]
    Library(library::Task),
}

fn main() -> Result<()> {
    if debian::watcher::is_called() {
        return debian::watcher::run();
    }
    match Task::parse() {
        Task::Test { arguments } => {
            packages::install(&packages::for_tests())?;
            packages::install_node_modules()?;
            // A test is ignored only for lack of a tool, and now none is lacking.
            run(cargo()
                .args(["test", "--locked", "--workspace", "--", "--include-ignored"])
                .args(arguments))
        }
        Task::Bench(options) => bench::run(&options),
        Task::Campaign(kind) => campaign::run(&kind),
        Task::Projects(options) => projects::run(&options),
        Task::Debian(options) => debian::run(&options),
        Task::Prove(options) => prove::run(&options),
        Task::Scale(options) => scale::run(&options),
        Task::Library(task) => library::run(&task),
    }
}
