//! What changes from one iteration of a loop to the next, how often it runs, and which iterations
//! meet in memory. `keel_ir::analysis::Loops` finds the loops themselves.

mod count;
mod counter;
mod dependence;
mod form;
mod polynomial;
mod recurrence;
mod reduction;
mod scan;

use std::cell::OnceCell;
use std::rc::Rc;

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Block, EntityRef, Function, Op, Value};

use super::values::Values;
pub use count::ExitTest;
pub use counter::Counter;
pub use dependence::{Lines, Stream};
pub use form::CanonicalLoop;
pub use polynomial::Polynomial;
pub use recurrence::{Extension, Factor, Recurrence};
pub use reduction::{Carried, CarriedKind, Combination, Order};
pub use scan::{Scan, ScanKind};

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
        recurrence::read(function, self, id, None, value)
    }

    /// The same for a value of an inner loop, as if that loop's counter stood still.
    pub fn recurrence_holding(
        &self,
        function: &Function,
        id: Loop,
        held: Value,
        value: Value,
    ) -> Option<Recurrence> {
        recurrence::read(function, self, id, Some(held), value)
    }

    /// Whether extending each part of a narrow recurrence with its sign gives what `extension` does of the whole.
    pub fn extends_exactly(
        &self,
        function: &Function,
        extension: Value,
        operand: &Recurrence,
    ) -> bool {
        let node = &function[extension];
        let is_exact = |value: Value| {
            function.ty(value) == function.ty(node.arg(0))
                && (function[value].op == Op::Or
                    || self.values.is_exact_when_signed(function, value))
        };
        let keeps_sign = || {
            node.op == Op::SignExtend
                || self
                    .values
                    .at(function, node.arg(0), function.block_of(extension))
                    .is_non_negative()
        };
        operand.nodes.iter().all(|&value| is_exact(value))
            && operand.counters.iter().all(|(counter, _)| is_exact(counter.next))
            && keeps_sign()
    }

    /// The recurrence of a value that every iteration relies on, if it is right without any check.
    pub fn exact_recurrence(
        &self,
        function: &Function,
        id: Loop,
        value: Value,
    ) -> Option<Recurrence> {
        self.recurrence(function, id, value).filter(|it| it.extensions.iter().all(|it| it.is_exact))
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

    /// The test that ends a block, if [`ExitTest::compute`] gives just how often it runs.
    pub fn exact_test(&self, function: &Function, id: Loop, block: Block) -> Option<&ExitTest> {
        let test = self.exit_tests(function, id).iter().find(|test| test.block == block)?;
        let loops = self.cfg.loops();
        let leaves = |&&it: &&Block| function.successors(it).any(|next| !loops.contains(id, next));
        let is_only_exit = loops.blocks(id).iter().filter(leaves).eq([&block]);
        test.is_exact(function, &self.values, is_only_exit).then_some(test)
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
