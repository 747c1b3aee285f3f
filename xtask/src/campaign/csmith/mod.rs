//! Csmith's random C programs, which must print what gcc's builds print.

mod cache;
mod reduce;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xtask::crossing::{Crossing, random_decisions};
use xtask::packages;
use xtask::targets::Target;

use super::runner::{Campaign, Scratch, Setup, Tally, Verdict, require_success};
use crate::process::{PATIENCE, attempt};
use cache::{Answer, Cache};

/// The name of the program in a case's folder.
const SOURCE: &str = "random.c";

/// What every compiler needs for it.
const FLAGS: [&str; 2] = ["-w", "-I/usr/include/csmith"];

/// The file in a failed case's folder that holds the options with which it failed.
const FAILING_OPTIONS: &str = "options.txt";

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    setup: Setup,
    /// The first seed
    #[arg(long, default_value_t = 1000)]
    seed: u32,
    /// How many programs to compare on each target; those that are skipped do not count
    #[arg(long, default_value_t = 5000)]
    count: u32,
    /// Only put the programs and gcc's answers in the cache, without running keelcc
    #[arg(long, conflicts_with_all = ["keelcc", "reduce"])]
    prepare: bool,
    /// Reduce each failing program with C-Vise
    #[arg(long)]
    reduce: bool,
    /// Passed on to Csmith, such as --float or --max-funcs 20
    #[arg(last = true)]
    csmith_options: Vec<String>,
}

pub fn run(options: &Options) -> Result<()> {
    let targets = options.setup.targets()?;
    packages::install(&packages::toolchain(Target::host()))?;
    packages::install(&packages::csmith())?;
    let cache = Cache::open(&options.csmith_options)?;
    let keelcc = if options.prepare { None } else { Some(options.setup.keelcc()?) };
    let mut tallies = Vec::new();
    for target in targets {
        let tally = search(options, &cache, target, keelcc.as_deref())?;
        if let Some(keelcc) = keelcc.as_deref().filter(|_| options.reduce) {
            tally.failed.values().try_for_each(|case| reduce::reduce(case, target, keelcc))?;
        }
        tallies.push(tally);
    }
    require_success(&tallies)
}

/// Takes seeds in order until enough programs have an answer from gcc.
fn search(
    options: &Options,
    cache: &Cache,
    target: Target,
    keelcc: Option<&Path>,
) -> Result<Tally> {
    let title = if keelcc.is_some() { "csmith" } else { "csmith-prepare" };
    let campaign = Campaign::new(&format!("{title}-{}", target.name), &options.setup)?;
    let (first, count) = (u64::from(options.seed), u64::from(options.count));
    let mut next = first;
    loop {
        let missing = count - campaign.tally().judged() as u64;
        if missing == 0 {
            return Ok(campaign.finish());
        }
        // About one program in eight is skipped.
        ensure!(next - first < 4 * count + 20, "gcc gives no answer for most programs");
        let seeds: Vec<_> = (next..next + missing).collect();
        next += missing;
        campaign.run(&seeds, |&seed, scratch| {
            match (cache.answer(seed, target, scratch)?, keelcc) {
                (Answer::None(reason), _) => return Ok(Verdict::Skipped(reason)),
                (Answer::Prints(_), None) => {}
                (Answer::Prints(expected), Some(keelcc)) => {
                    fs::copy(cache.source(seed, target), scratch.path(SOURCE))?;
                    compare(seed, &expected, target, keelcc, scratch)?;
                }
            }
            Ok(Verdict::Passed)
        })?;
    }
}

fn compare(
    seed: u64,
    expected: &str,
    target: Target,
    keelcc: &Path,
    scratch: &Scratch,
) -> Result<()> {
    let crossed = |number| Crossing::optimizing(target, 3 * seed + number);
    let random = format!("{} {}", crossed(2).at("-O2"), random_decisions(seed));
    for mode in [crossed(0).at("-O0").to_string(), crossed(1).to_string(), random] {
        let options = format!("{} -fkeel-verify {mode}", target.option());
        fs::write(scratch.path(FAILING_OPTIONS), &options)?;
        let mut build = scratch.command(keelcc);
        attempt(build.args(options.split(' ')).args(FLAGS).arg(SOURCE), PATIENCE)?.output()?;
        let ran = attempt(&mut scratch.program(target, "a.out"), PATIENCE)?;
        let printed = ran.output().with_context(|| format!("with {mode}"))?;
        ensure!(printed == expected, "with {mode}, it prints {printed:?}, not {expected:?}");
    }
    Ok(())
}
