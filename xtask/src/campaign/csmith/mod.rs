//! Csmith's random C programs, which must print what gcc's builds print.

mod cache;
mod reduce;

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use xtask::packages;
use xtask::targets::Target;

use super::process::{PATIENCE, attempt};
use super::runner::{Campaign, Scratch, Setup, Tally, Verdict, require_success};
use cache::{Answer, Cache};

/// The name of the program in a case's folder.
const SOURCE: &str = "random.c";

/// What every compiler needs for it.
const FLAGS: [&str; 2] = ["-w", "-I/usr/include/csmith"];

/// The file in a failed case's folder that holds the options with which it failed.
const FAILING_OPTIONS: &str = "options.txt";

/// The signal for a misaligned access, as x86-64 and AArch64 hosts number it.
const BUS_ERROR: i32 = 7;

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
                    fs::copy(cache.source(seed), scratch.path(SOURCE))?;
                    return compare(seed, &expected, target, keelcc, scratch);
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
) -> Result<Verdict> {
    let random = format!("-O2 -fkeel-random-costs={seed} -fkeel-selector=random:{seed}");
    for mode in ["-O0", "-O2", &random] {
        let options = format!("{} -fkeel-verify {mode}", target.option());
        fs::write(scratch.path(FAILING_OPTIONS), &options)?;
        let mut build = scratch.command(keelcc);
        attempt(build.args(options.split(' ')).args(FLAGS).arg(SOURCE), PATIENCE)?.output()?;
        let ran = attempt(&mut scratch.program(target, "a.out"), PATIENCE)?;
        if ran.status.and_then(|it| it.signal()) == Some(BUS_ERROR) && misaligns_pointers(scratch)?
        {
            return Ok(Verdict::Skipped("it traps on a pointer into a packed struct".into()));
        }
        let printed = ran.output().with_context(|| format!("with {mode}"))?;
        ensure!(printed == expected, "with {mode}, it prints {printed:?}, not {expected:?}");
    }
    Ok(Verdict::Passed)
}

/// Csmith takes the addresses of packed members, and whether using one traps is then a matter of
/// where the struct lies. gcc points that out for the attribute, but not for the pragma.
fn misaligns_pointers(scratch: &Scratch) -> Result<bool> {
    let source = fs::read_to_string(scratch.path(SOURCE))?;
    let source = source.replace("#pragma pack(1)\nstruct", "struct __attribute__((packed))");
    fs::write(scratch.path("packed.c"), source)?;
    let mut gcc = scratch.command("gcc");
    let flags = FLAGS.into_iter().filter(|&flag| flag != "-w");
    let ran = attempt(gcc.args(flags).args(["-fsyntax-only", "packed.c"]), PATIENCE)?;
    Ok(ran.stderr.contains("[-Waddress-of-packed-member]"))
}
