//! Takes one function through rows of the table.

use keel_ir::analysis::Cfg;
use keel_ir::{Function, trace};

use super::{SPOTLESS, STEPS, Stage, Step, Work};
use crate::analysis::cache::Holds;
use crate::context::{Context, Pass};

/// `steps` are of one stage.
pub fn run_stage(steps: &[Step], function: &mut Function, cx: &mut Context<'_>) {
    match steps[0].stage {
        Stage::Prepare => {
            cx.record(trace::Step::INPUT, function);
            return run_steps(steps, function, cx);
        }
        Stage::Simplify => {
            run_steps(steps, function, cx);
            tidy(SPOTLESS, function, cx);
        }
        Stage::Finish => {
            cx.analyses.establish(SPOTLESS);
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
    let was_simplified = cx.analyses.holds(Holds::SIMPLIFIED);
    for step in STEPS.iter().take_while(|step| step.stage == Stage::Tidy) {
        if step.levels.contains(&cx.options.level) && !cx.analyses.holds(step.gives) {
            run_step(step, function, cx);
            cx.analyses.establish(step.gives);
        }
    }
    if !was_simplified && cx.analyses.holds(Holds::SIMPLIFIED) {
        cx.analyses.tidied.refresh(function);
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
