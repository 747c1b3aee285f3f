//! One row of the pipeline's table.

use crate::Level::{self, Basic, Debug, Size, Speed};
use crate::analysis::cache::Holds;
use crate::context::Pass;
use crate::module::ModulePass;

pub const ALL: &[Level] = &[Level::None, Debug, Basic, Speed, Size];
pub const OG_UP: &[Level] = &[Debug, Basic, Speed, Size];
pub const OG_O1: &[Level] = &[Debug, Basic];
pub const O1_UP: &[Level] = &[Basic, Speed, Size];
pub const O1_O2: &[Level] = &[Basic, Speed];
pub const O2_OS: &[Level] = &[Speed, Size];
pub const O2: &[Level] = &[Speed];

/// All functions go through one stage before the next.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Runs only when another pass needs it.
    Tidy,
    /// Works on the module as a whole, on one thread, and may create symbols.
    Module,
    /// Gives each function its final signature, so that any body can be inlined into any other.
    Prepare,
    /// Runs callees first, and leaves a body as small as it gets, for its callers to measure.
    Simplify,
    /// Everything that would make a body harder to inline or to measure.
    Finish,
    /// Of the passes that are asked for by name. They run callees first, and nothing is tidied.
    Chosen,
}

#[derive(Clone, Copy)]
pub enum Work {
    Function(&'static Pass),
    Module(&'static ModulePass),
}

#[derive(Clone, Copy)]
pub struct Step {
    pub work: Work,
    pub stage: Stage,
    pub levels: &'static [Level],
    pub(super) needs: Holds,
    pub(super) gives: Holds,
    pub(super) preserves: Holds,
    pub(super) is_follow_up: bool,
    /// Declares the symbols that the pass may use, since none can be added while threads run.
    pub declare: Option<&'static ModulePass>,
}

impl Step {
    pub fn name(&self) -> &'static str {
        match self.work {
            Work::Function(pass) => pass.name,
            Work::Module(pass) => pass.name,
        }
    }

    /// The pass as it runs when it is asked for by name: at any level, on the function as it is.
    pub fn alone(&self) -> Step {
        let stage = if self.stage == Stage::Module { Stage::Module } else { Stage::Chosen };
        Step { stage, levels: ALL, needs: Holds::empty(), is_follow_up: false, ..*self }
    }

    pub(super) const fn after(self, declare: &'static ModulePass) -> Step {
        Step { declare: Some(declare), ..self }
    }
}

const fn step(work: Work, stage: Stage, levels: &'static [Level]) -> Step {
    let (needs, gives, preserves) = (Holds::empty(), Holds::empty(), Holds::empty());
    Step { work, stage, levels, needs, gives, preserves, is_follow_up: false, declare: None }
}

pub const fn run(
    pass: &'static Pass,
    stage: Stage,
    levels: &'static [Level],
    needs: Holds,
    preserves: Holds,
) -> Step {
    Step { needs, preserves, ..step(Work::Function(pass), stage, levels) }
}

pub const fn then(
    pass: &'static Pass,
    stage: Stage,
    levels: &'static [Level],
    needs: Holds,
    preserves: Holds,
) -> Step {
    Step { is_follow_up: true, ..run(pass, stage, levels, needs, preserves) }
}

pub const fn tidy(
    pass: &'static Pass,
    levels: &'static [Level],
    gives: Holds,
    preserves: Holds,
) -> Step {
    Step { gives, preserves, ..step(Work::Function(pass), Stage::Tidy, levels) }
}

pub const fn on_module(pass: &'static ModulePass, levels: &'static [Level]) -> Step {
    step(Work::Module(pass), Stage::Module, levels)
}
