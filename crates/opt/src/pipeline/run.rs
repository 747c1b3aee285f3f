//! Takes one function through rows of the table.

use keel_ir::analysis::Cfg;
use keel_ir::{Function, trace};

use super::{STEPS, Stage, Step, TIDY, Work};
use crate::analysis::cache::Holds;
use crate::analysis::dirty::Fingerprints;
use crate::context::{Context, Pass};

/// Dropping a branch leaves its condition to sweep, which may empty more blocks.
const MOST_TIDY_ROUNDS: usize = 2;

/// `steps` are of one stage.
pub fn run_stage(steps: &[Step], function: &mut Function, cx: &mut Context<'_>) {
    match steps[0].stage {
        Stage::Prepare => {
            cx.record(trace::Step::INPUT, function);
            return run_steps(steps, function, cx);
        }
        Stage::Simplify => {
            run_steps(steps, function, cx);
            tidy(TIDY, function, cx);
        }
        Stage::Finish => {
            cx.analyses.establish(TIDY);
            run_steps(steps, function, cx);
        }
        _ => run_steps(steps, function, cx),
    }
    function.compact(Cfg::of(function).order());
    cx.analyses.keep_only(Holds::empty());
    cx.record(trace::Step::RENUMBERING, function);
}

fn run_steps(steps: &[Step], function: &mut Function, cx: &mut Context<'_>) {
    let mut leader_changed = false;
    for step in steps {
        let is_due =
            step.levels.contains(&cx.options.level) && (leader_changed || !step.is_follow_up);
        let changed = is_due && {
            tidy(step.needs, function, cx);
            run_step(step, function, cx)
        };
        if !step.is_follow_up {
            leader_changed = changed;
        }
    }
}

fn run_step(step: &Step, function: &mut Function, cx: &mut Context<'_>) -> bool {
    let Work::Function(pass) = step.work else { return false };
    cx.run(pass, step.preserves, function)
}

/// If the function lacks anything that is needed, runs each tidying pass whose work is undone.
fn tidy(needs: Holds, function: &mut Function, cx: &mut Context<'_>) {
    if cx.analyses.holds(needs) {
        return;
    }
    let (was_simplified, mut rounds) = (cx.analyses.holds(Holds::SIMPLIFIED), 0);
    let level = cx.options.level;
    let steps = STEPS.iter().take_while(|step| step.stage == Stage::Tidy);
    let steps = steps.filter(|step| step.levels.contains(&level));
    while !cx.analyses.holds(needs) && rounds < MOST_TIDY_ROUNDS {
        for step in steps.clone() {
            if !cx.analyses.holds(step.gives) {
                run_step(step, function, cx);
                cx.analyses.establish(step.gives);
            }
        }
        rounds += 1;
    }
    if !was_simplified && cx.analyses.holds(Holds::SIMPLIFIED) {
        cx.analyses.tidied = Fingerprints::of(function);
    }
}

/// Runs a pass as a part of the one that is running, which answers for its time and its growth.
pub fn run_within(pass: &Pass, function: &mut Function, cx: &mut Context<'_>) {
    if cx.is_enabled(pass) {
        cx.analyses.keep_only(Holds::empty());
        (pass.run)(function, cx);
        cx.analyses.keep_only(Holds::empty());
    }
}
