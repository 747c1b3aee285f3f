//! The campaigns whose generators belong to the test suite, which runs their first few seeds.

use anyhow::Result;
use xtask::packages;
use xtask::targets::Target;

#[derive(clap::Args)]
pub struct Options {
    /// Only for this processor [default: all]
    #[arg(long, value_parser = Target::named)]
    target: Option<Target>,
    /// The first seed
    #[arg(long, default_value_t = 1000)]
    seed: u32,
    /// How many seeds
    #[arg(long, default_value_t = 5000)]
    count: u32,
}

/// Runs the tests whose names hold `filter` on the chosen seeds.
pub fn run(filter: &str, &Options { target, seed, count }: &Options) -> Result<()> {
    packages::install(&packages::for_tests())?;
    let mut suite = xtask::cargo();
    suite.envs(target.map(|target| ("KEEL_TARGET", target.name)));
    suite.env("KEEL_SEEDS", format!("{seed}..{}", u64::from(seed) + u64::from(count)));
    xtask::run(suite.args(["test", "--package=keelcc", "--test=suite", "--", "--quiet", filter]))
}
