//! Two counted loops, one being all that the other does, as they are before rotation.
//!
//! ```text
//! outer(j): branch (j < m), before, done
//! before:   jump inner(0)
//! inner(i): branch (i < n), body, after
//! after:    jump outer(j + 1)
//! ```

use std::cell::OnceCell;

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Block, Function, Op, Value};

use crate::analysis::loops::{
    CanonicalLoop, Carried, CarriedKind, Combination, Counter, ExitTest, LoopFacts,
};
use crate::analysis::uses::for_each_use;

/// The outer loop has its header, and the blocks before and after the inner one.
const OWN_BLOCKS: usize = 3;
/// A larger nest is not looked at.
const MOST_VALUES: usize = 256;

/// One of the two loops.
pub struct Level<'a> {
    pub scope: CanonicalLoop<'a>,
    pub counter: Counter,
    pub test: ExitTest,
}

/// A value that each run of the inner loop starts afresh, and that is then stored.
pub struct Accumulator {
    pub param: Value,
    pub store: Value,
}

pub struct Nest<'a> {
    pub outer: Level<'a>,
    pub inner: Level<'a>,
    /// The first block of the inner loop after its test.
    pub body: Block,
    pub accumulators: Vec<Accumulator>,
    /// The steps of the reductions that go through both loops.
    pub reduction_steps: Vec<Value>,
}

impl<'a> Level<'a> {
    fn of(function: &Function, facts: &LoopFacts, cfg: &'a Cfg, id: Loop) -> Option<Level<'a>> {
        let scope = CanonicalLoop::of(function, cfg, id)?;
        let header = scope.header();
        let leaves = |&block: &Block| function.successors(block).any(|next| !scope.contains(next));
        let test = facts.exact_test(function, id, header)?.clone();
        let counter = scope.counter(function, test.tested)?;
        let only_tests = function[header].nodes[..] == [function.terminator(header).arg(0)];
        let is_plain = only_tests
            && scope.latch != header
            && function.terminator(scope.latch).op == Op::Jump
            && scope.blocks().iter().copied().filter(leaves).eq([header]);
        is_plain.then_some(Level { scope, counter, test })
    }

    pub fn start(&self, function: &Function) -> Value {
        function[self.scope.preheader].edges[0].args[self.counter.index]
    }

    pub fn staying_target(&self, function: &Function) -> Block {
        function[self.scope.header()].edges[1 - self.test.exit].target
    }
}

impl<'a> Nest<'a> {
    /// A quick test, which needs no canonical form.
    pub fn may_be_around(cfg: &Cfg, id: Loop) -> bool {
        let size = |id: Loop| cfg.loops().blocks(id).len();
        cfg.loops().is_innermost(id)
            && cfg.loops().parent(id).is_some_and(|it| size(it) <= size(id) + OWN_BLOCKS)
    }

    /// `id` is an innermost loop.
    pub fn around(
        function: &Function,
        facts: &LoopFacts,
        cfg: &'a Cfg,
        id: Loop,
    ) -> Option<Nest<'a>> {
        let parent = cfg.loops().parent(id)?;
        if cfg.loops().blocks(parent).len() != cfg.loops().blocks(id).len() + OWN_BLOCKS {
            return None;
        }
        let (outer, inner) =
            (Level::of(function, facts, cfg, parent)?, Level::of(function, facts, cfg, id)?);
        if outer.scope.nodes(function).count() + function[inner.scope.header()].params.len()
            > MOST_VALUES
        {
            return None;
        }
        let body = inner.staying_target(function);
        let leaving = &function[inner.scope.header()].edges[inner.test.exit];
        let has_shape = outer.staying_target(function) == inner.scope.preheader
            && leaving.target == outer.scope.latch
            && [inner.scope.preheader, body, outer.scope.latch]
                .iter()
                .all(|&it| function[it].params.is_empty());
        let is_rectangle = [inner.start(function), inner.test.limit()]
            .iter()
            .all(|&it| outer.scope.is_fixed(function, it));
        if !has_shape || !is_rectangle {
            return None;
        }
        let mut nest =
            Nest { outer, inner, body, accumulators: Vec::new(), reduction_steps: Vec::new() };
        nest.sort_params(function)?;
        nest.has_nothing_between(function).then_some(nest)
    }

    /// The nodes of the outer loop alone, without its test.
    pub fn nodes_between(&self, function: &Function) -> Vec<Value> {
        let blocks = [self.inner.scope.preheader, self.outer.scope.latch];
        blocks.iter().flat_map(|&block| &function[block].nodes).copied().collect()
    }

    fn sort_params(&mut self, function: &Function) -> Option<()> {
        let (outer, inner) = (self.outer.scope, self.inner.scope);
        let (mut passed_through, all_carried) = (0, OnceCell::new());
        for &param in
            function[inner.header()].params.iter().filter(|&&it| it != self.inner.counter.param)
        {
            let start = inner.start(function, param)?;
            if outer.next(function, start) == Some(param) {
                let all_carried =
                    all_carried.get_or_init(|| Carried::all_in(function, &inner)).as_ref()?;
                let carried = all_carried.iter().find(|it| it.param == param)?;
                let takes_any_order = match carried.kind {
                    CarriedKind::Reduction(Combination::Mark(mark)) => {
                        outer.is_fixed(function, mark)
                    }
                    CarriedKind::Reduction(_) => !carried.needs_order,
                    _ => false,
                };
                self.reduction_steps.extend(takes_any_order.then_some(&carried.dependents)?);
                passed_through += 1;
            } else {
                let stores_it =
                    |&&it: &&Value| function[it].op == Op::Store && function[it].arg(1) == param;
                let store = *function[outer.latch].nodes.iter().find(stores_it)?;
                self.accumulators.push(Accumulator { param, store });
            }
        }
        (function[outer.header()].params.len() == 1 + passed_through).then_some(())
    }

    /// Whether the rest of the outer loop can move into the body, and the body sees only its counter.
    fn has_nothing_between(&self, function: &Function) -> bool {
        let (outer, inner) = (&self.outer, &self.inner);
        let is_in = |value: Value, header: Block| function.block_of(value) == header;
        let is_outer_state =
            |value: Value| is_in(value, outer.scope.header()) && value != outer.counter.param;
        let is_usable =
            |&value: &Value| !is_outer_state(value) && !is_in(value, inner.scope.header());
        let can_move = |&value: &Value| match self.accumulators.iter().any(|it| it.store == value) {
            true => function[value].is_plain_access() && is_usable(&function[value].arg(0)),
            false => {
                function[value].is_speculable() && function.operands(value).iter().all(is_usable)
            }
        };
        let inner_test = function.terminator(inner.scope.header()).arg(0);
        let mut sees_state = false;
        for &block in &inner.scope.blocks()[1..] {
            for_each_use(function, block, |used| {
                sees_state |= is_outer_state(used) || used == inner_test
            });
        }
        let starts = &function[inner.scope.preheader].edges[0].args;
        let is_own_start = |start: &Value| {
            !is_outer_state(*start) || starts.iter().filter(|it| *it == start).count() == 1
        };
        let is_fresh = |it: &Accumulator| {
            inner.scope.start(function, it.param).is_some_and(|start| is_usable(&start))
        };
        !sees_state
            && starts.iter().all(is_own_start)
            && self.accumulators.iter().all(is_fresh)
            && self.nodes_between(function).iter().all(can_move)
    }
}
