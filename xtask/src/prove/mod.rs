//! `cargo xtask prove`: shows each rewrite rule to be a refinement, in each of its typings.
//! "Rules" in `docs/optimizer.md` says what that covers.

mod claim;
mod expressions;
mod operations;
mod search;
mod smt;
mod solver;
#[cfg(test)]
mod tests;

use std::time::Duration;

use anyhow::{Context, Result, ensure};
use keel_rules::{Instance, Rule};
use rayon::prelude::*;
use xtask::packages::{self, Package};

use search::Verdict;
use solver::Solver;

#[derive(clap::Args)]
pub struct Options {
    /// Only the rules whose names hold one of these [default: all]
    names: Vec<String>,
    /// The CPU time that one query may take
    #[arg(long, default_value_t = 20)]
    seconds: u64,
}

pub fn run(options: &Options) -> Result<()> {
    packages::install(&[Package::command(solver::COMMAND)])?;
    let mut rules = read_rules()?;
    let is_named = |rule: &Rule| options.names.iter().any(|name| rule.name.contains(name));
    rules.retain(|rule| options.names.is_empty() || is_named(rule));
    ensure!(!rules.is_empty(), "no rule has such a name");

    let solver = Solver { limit: Duration::from_secs(options.seconds) };
    let prove = |rule: &Rule| -> Result<(usize, bool)> {
        let instances = rule.instances();
        let complaints = complaints(solver, rule, &instances).with_context(|| rule.name.clone())?;
        complaints.iter().for_each(|complaint| println!("{}: {complaint}", rule.name));
        Ok((instances.len(), complaints.is_empty()))
    };
    let outcomes: Vec<_> = rules.par_iter().with_max_len(1).map(prove).collect::<Result<_>>()?;
    let typings: usize = outcomes.iter().map(|(typings, _)| typings).sum();
    let proved = outcomes.iter().filter(|(_, is_proved)| *is_proved).count();
    println!("{proved} of {} rules are proved; they have {typings} typings", rules.len());
    ensure!(proved == rules.len(), "not every rule is proved");
    Ok(())
}

fn read_rules() -> Result<Vec<Rule>> {
    Ok(keel_rules::read(&xtask::workspace().join("crates/opt/src/rules"))?)
}

/// What keeps a rule from being proved in these typings.
fn complaints(solver: Solver, rule: &Rule, instances: &[Instance]) -> Result<Vec<String>> {
    let mut complaints = Vec::new();
    for instance in instances {
        let types = describe(instance);
        match search::decide(solver, rule, instance)? {
            Verdict::Proved => {}
            Verdict::OutOfTime => complaints.push(format!("no proof in time for {types}")),
            Verdict::Wrong { fault, example } => {
                return Ok(vec![format!("wrong for {types}: {}: {example}", fault.describe())]);
            }
        }
    }
    if !search::can_apply(solver, rule, instances)? {
        complaints.push("it never applies".into());
    }
    Ok(complaints)
}

/// Like `i8 x, i8 c, giving bool`.
fn describe(instance: &Instance) -> String {
    let leaves = instance.leaves.iter().map(|leaf| format!("{} {}, ", leaf.ty, leaf.name));
    format!("{}giving {}", leaves.collect::<String>(), instance.root.ty)
}
