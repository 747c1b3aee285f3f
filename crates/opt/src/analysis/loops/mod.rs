//! What changes from one iteration of a loop to the next, how often it runs, and which iterations
//! meet in memory. `keel_ir::analysis::Loops` finds the loops themselves.

mod count;
mod counter;
mod dependence;
mod form;
mod recurrence;

use std::cell::OnceCell;
use std::rc::Rc;

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Block, EntityRef, Function, Value};

use super::values::Values;
pub use count::ExitTest;
pub use counter::Counter;
pub use dependence::{Lines, Stream};
pub use form::CanonicalLoop;
pub use recurrence::{Extension, Recurrence};

pub struct LoopFacts {
    cfg: Cfg,
    values: Rc<Values>,
    /// By loop.
    exit_tests: Vec<OnceCell<Vec<ExitTest>>>,
}

impl LoopFacts {
    pub fn new(cfg: &Cfg, values: Rc<Values>) -> LoopFacts {
        let exit_tests = cfg.loops().all().map(|_| OnceCell::new()).collect();
        LoopFacts { cfg: cfg.clone(), values, exit_tests }
    }

    /// `None` unless each iteration adds the same amount to the value.
    pub fn recurrence(&self, function: &Function, id: Loop, value: Value) -> Option<Recurrence> {
        recurrence::read(function, self, id, value)
    }

    /// The tests that every iteration makes, the last first.
    pub fn exit_tests(&self, function: &Function, id: Loop) -> &[ExitTest] {
        self.exit_tests[id.index()].get_or_init(|| {
            let (dominators, latches) = (self.cfg.dominators(), self.cfg.latches(id));
            let last = latches.map(|latch| latch.block).reduce(|a, b| dominators.common(a, b));
            std::iter::successors(last, |&block| dominators.parent(block))
                .take_while(|&block| self.cfg.loops().contains(id, block))
                .filter_map(|block| ExitTest::in_block(function, self, id, block))
                .collect()
        })
    }

    /// Whether a loop that has no effect may be taken to end.
    pub fn is_known_to_end(&self, function: &Function, id: Loop) -> bool {
        function[self.cfg.loops().header(id)].must_progress
            || self.exit_tests(function, id).iter().any(|test| test.must_fail(function))
    }

    /// The source of each back edge that closes a cycle which is not known to end.
    pub fn endless_back_edges(&self, function: &Function) -> Vec<Block> {
        let loops = self.cfg.loops();
        let ends: Vec<bool> = loops.all().map(|id| self.is_known_to_end(function, id)).collect();
        let closes_endless_cycle = |source: Block, target: Block| {
            let natural = || loops.headed_by(target).filter(|&id| loops.contains(id, source));
            self.cfg.is_back_edge(source, target) && !natural().is_some_and(|id| ends[id.index()])
        };
        let is_such_a_source = |&source: &Block| {
            function.successors(source).any(|target| closes_endless_cycle(source, target))
        };
        self.cfg.order().iter().copied().filter(is_such_a_source).collect()
    }
}

/// Whether a value is the same in all iterations, because it comes from outside the loop.
#[inline]
pub fn is_fixed(function: &Function, cfg: &Cfg, id: Loop, value: Value) -> bool {
    !cfg.loops().contains(id, function.block_of(value))
}
