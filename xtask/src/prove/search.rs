//! Decides a rule with the solver: at once where that is quick, and else case by case.

use anyhow::Result;
use keel_rules::{Instance, Rule};

use super::claim::{Claim, Fault};
use super::smt::{Bits, Script, Shifts, any, not};
use super::solver::{Answer, Solver};

/// The part of the time limit that a rule gets before it is split into cases.
const FIRST_TRY_DIVISOR: u32 = 20;

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Proved,
    Wrong { fault: Fault, example: String },
    OutOfTime,
}

/// Whether the rule is known to apply anywhere. One that cannot would be proved for nothing.
pub fn can_apply(solver: Solver, rule: &Rule, instances: &[Instance]) -> Result<bool> {
    for instance in instances {
        let claim = Claim::of(rule, instance, Shifts::Plain)?;
        if solver.check(&claim.script.assuming(&claim.matters))? == Answer::Possible {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn decide(solver: Solver, rule: &Rule, instance: &Instance) -> Result<Verdict> {
    let claim = Claim::of(rule, instance, Shifts::Plain)?;
    let hasty = Solver { limit: solver.limit / FIRST_TRY_DIVISOR };
    let verdict = decide_within(hasty, &claim, &claim.script)?;
    if verdict != Verdict::OutOfTime {
        return Ok(verdict);
    }
    let Some(cases) = find_cases(hasty, &claim)? else {
        return decide_within(solver, &claim, &claim.script);
    };
    let with_products = Claim::of(rule, instance, Shifts::AsProducts)?;
    for case in &cases {
        let verdict = decide_within(solver, &with_products, &with_products.script.assuming(case))?;
        if verdict != Verdict::Proved {
            return Ok(verdict);
        }
    }
    decide_within(solver, &claim, &claim.script.assuming(&none_of(&cases)))
}

fn decide_within(solver: Solver, claim: &Claim, script: &Script) -> Result<Verdict> {
    match solver.check(&script.assuming(&claim.any_fault()))? {
        Answer::Impossible => return Ok(Verdict::Proved),
        Answer::OutOfTime => return Ok(Verdict::OutOfTime),
        Answer::Possible => {}
    }
    for (fault, condition) in &claim.faults {
        let script = script.assuming(condition);
        if solver.check(&script)? == Answer::Possible {
            return Ok(Verdict::Wrong { fault: *fault, example: solver.example(&script)? });
        }
    }
    Ok(Verdict::OutOfTime)
}

/// The values of a leaf that matters only as a shift count, or only as a power of two.
fn find_cases(solver: Solver, claim: &Claim) -> Result<Option<Vec<String>>> {
    let counts = |leaf: &Bits| (0..leaf.width).map(|count| leaf.is(count.into())).collect();
    let powers = |leaf: &Bits| (0..leaf.width).map(|bit| leaf.is(1 << bit)).collect();
    for cases in
        claim.leaves.iter().flat_map(|leaf| -> [Vec<_>; 2] { [counts(leaf), powers(leaf)] })
    {
        let others = claim.script.assuming(&claim.matters).assuming(&none_of(&cases));
        if solver.check(&others)? == Answer::Impossible {
            return Ok(Some(cases));
        }
    }
    Ok(None)
}

fn none_of(cases: &[String]) -> String {
    not(&any(&cases.iter().map(String::as_str).collect::<Vec<_>>()))
}
