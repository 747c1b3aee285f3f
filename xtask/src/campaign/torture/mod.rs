//! The tests of GCC's own suite that run: programs that abort when they are miscompiled.
//!
//! A test that gcc passes and keelcc does not fails the campaign, unless `known.txt` lists it.

mod dejagnu;
mod effective_targets;
mod folders;
mod judge;
mod known;

use std::path::Path;

use anyhow::{Result, bail, ensure};
use xtask::crossing::{Crossing, seed_for};
use xtask::targets::Target;

use super::runner::{Campaign, Crossed, Scratch, Tally, Verdict, require_success};
use folders::Test;
use judge::{Judge, Outcome};
use known::{Kind, Known};

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    crossed: Crossed,
    /// Only the tests whose names hold one of these
    names: Vec<String>,
    /// Only the tests that known.txt lists
    #[arg(long)]
    listed: bool,
    /// Cross nothing, and bring known.txt up to date: list what is refused, and drop what passes
    #[arg(long)]
    bless: bool,
}

pub fn run(options: &Options) -> Result<()> {
    let setup = &options.crossed.setup;
    let (targets, keelcc, root) = (setup.targets()?, setup.keelcc()?, folders::unpack()?);
    let tallies = targets.into_iter().map(|target| run_on(target, &keelcc, &root, options));
    let tallies = tallies.collect::<Result<Vec<_>>>()?;
    let is_empty = |tally: &Tally| tally.judged() == 0 && tally.skipped.is_empty();
    ensure!(!tallies.iter().all(is_empty), "no test has such a name");
    require_success(&tallies)
}

fn run_on(target: Target, keelcc: &Path, root: &Path, options: &Options) -> Result<Tally> {
    let (judge, known) = (Judge::new(target, keelcc)?, Known::read(target)?);
    let is_wanted = |name: &str| {
        let is_named = options.names.is_empty() || options.names.iter().any(|it| name.contains(it));
        is_named && (!options.listed || known.kind_of(name).is_some())
    };
    let tests = folders::find_tests(root, target, is_wanted)?;
    let campaign = Campaign::new(&format!("torture-{}", target.name), &options.crossed.setup)?;
    campaign.run(&tests, |test, scratch| check(test, &judge, &known, options, scratch))?;
    let tally = campaign.finish();
    if options.bless {
        known.bless()?;
    } else {
        known.report();
    }
    Ok(tally)
}

fn check(
    test: &Test,
    judge: &Judge,
    known: &Known,
    options: &Options,
    scratch: &Scratch,
) -> Result<Verdict> {
    let skipped = |why: &str| Ok(Verdict::Skipped(why.into()));
    let listed = known.kind_of(&test.name);
    let mut builds: Vec<_> = test.levels.iter().map(|&level| vec![level.to_owned()]).collect();
    if listed != Some(Kind::FailsWhenCrossed) && !options.bless {
        let seed = seed_for(&test.name, options.crossed.seed);
        builds.push(Crossing::optimizing(judge.target, seed).words());
    }
    let mut is_judged = false;
    for (index, build) in builds.iter().enumerate() {
        let is_crossed = index >= test.levels.len();
        if is_crossed && !is_judged {
            break;
        }
        match judge.try_keelcc(test, build, scratch)? {
            Outcome::Passed => is_judged = true,
            Outcome::Refused { message, .. } if listed == Some(Kind::Refused) && !is_crossed => {
                known.note_refusal(&test.name, message);
                return skipped("keelcc refuses it, as listed");
            }
            Outcome::Failed(_) if listed == Some(Kind::Fails) && !is_crossed => {
                return skipped("keelcc fails it, as listed");
            }
            _ if !judge.gcc_passes(test, build, scratch)? => {}
            Outcome::Refused { message, .. } if options.bless => {
                known.note_refusal(&test.name, message);
                return skipped("keelcc refuses it, as listed");
            }
            Outcome::Refused { message, details } => bail!("refused: {message}\n{details}"),
            Outcome::Failed(details) => bail!("{details}"),
        }
    }
    if listed.is_some_and(|kind| kind != Kind::FailsWhenCrossed) {
        known.note_needless(&test.name);
    }
    if is_judged { Ok(Verdict::Passed) } else { skipped("gcc fails it too") }
}
