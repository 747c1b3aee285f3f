//! What values an integer can have: known bits and a wrapping range, from how it is computed and from
//! the branches above it, through merges and loops.
//!
//! ```text
//! branch (ult i, 10), b1, b2
//! b1: t = add (mul i, 2), 1          t is odd, and from 1 to 19
//! ```
//!
//! Answers are worked out when they are asked for, and remembered. Each allows for poison, and holds
//! only while the node stays below the branches that it was below.

mod bits;
mod bounds;
mod comparison;
mod evaluate;
mod facts;
mod merges;
mod possible;
mod range;
#[cfg(test)]
mod tests;
mod transfer;

use std::cell::{OnceCell, RefCell};

use keel_ir::analysis::{Cfg, Predecessor};
use keel_ir::{Block, Flags, Function, Node, Op, Value};

pub use bounds::Bounds;
pub use comparison::{Comparison, without_addend};
use evaluate::{Evaluator, Memo};
use facts::Facts;
pub use possible::Possible;
pub use range::Range;

pub struct Values {
    cfg: Cfg,
    facts: OnceCell<Facts>,
    memo: RefCell<Memo>,
}

impl Values {
    pub fn new(cfg: &Cfg) -> Values {
        Values { cfg: cfg.clone(), facts: OnceCell::new(), memo: RefCell::default() }
    }

    /// For a sweep that changes conditions on its way down the dominator tree, and so calls
    /// [`Values::enter`] itself.
    pub fn for_sweep(function: &Function, cfg: &Cfg) -> Values {
        Values { facts: Facts::new(function, cfg.order().len()).into(), ..Values::new(cfg) }
    }

    /// Learns what holds in a block because one branch is the only way into it.
    #[inline]
    pub fn enter(&mut self, function: &Function, block: Block) {
        if let Some(facts) = self.facts.get_mut() {
            learn(facts, function, &self.cfg, block);
        }
    }

    /// Needed when a node loses a flag, on which an answer may rest.
    pub fn forget_answers(&mut self) {
        self.memo.get_mut().truncate(0);
    }

    /// What a value may be wherever it is used.
    pub fn of(&self, function: &Function, value: Value) -> Possible {
        self.ask(function, |it| it.defined(value))
    }

    /// What it may be in one block, which the branches since its definition narrow.
    pub fn at(&self, function: &Function, value: Value, block: Block) -> Possible {
        self.ask(function, |it| it.at(value, &it.top_of(block)))
    }

    /// The result in a block of a comparison of any kind, if it is always the same.
    pub fn decide(&self, function: &Function, comparison: &Node, block: Block) -> Option<bool> {
        self.ask(function, |it| it.decide(comparison, &it.top_of(block)))
    }

    /// The same along an edge.
    pub fn decide_on(&self, function: &Function, test: &Node, edge: Predecessor) -> Option<bool> {
        self.ask(function, |it| it.decide(test, &it.along(edge)))
    }

    /// The truth of a condition along an edge, if it is always the same.
    pub fn truth_on(
        &self,
        function: &Function,
        condition: Value,
        edge: Predecessor,
    ) -> Option<bool> {
        let possible = self.ask(function, |it| it.at(condition, &it.along(edge)));
        possible.range.as_constant().map(|bit| bit != 0)
    }

    /// Whether a sum, difference, product or left shift is exact, if its operands are read as signed.
    pub fn is_exact_when_signed(&self, function: &Function, value: Value) -> bool {
        let (node, block) = (&function[value], function.block_of(value));
        if !matches!(node.op, Op::Add | Op::Sub | Op::Mul | Op::Shl) || node.ty.bits() > u64::BITS {
            return false;
        }
        node.flags().contains(Flags::NO_SIGNED_WRAP)
            || self.fits_when_signed(function, node.op, [node.arg(0), node.arg(1)], block)
    }

    /// The same for such an operation that a block does not have yet.
    pub fn fits_when_signed(
        &self,
        function: &Function,
        op: Op,
        operands: [Value; 2],
        block: Block,
    ) -> bool {
        let [a, b] = operands.map(|operand| self.at(function, operand, block));
        transfer::signed_results(op, &a, &b).fits_signed(function.ty(operands[0]))
    }

    /// Whether any branch that was entered so far says something of a value.
    #[inline]
    pub fn is_tested(&self, value: Value) -> bool {
        self.facts.get().is_some_and(|facts| facts.mention(value))
    }

    /// The constant that the nearest branch on a value has shown it to equal.
    pub fn tested_constant(&self, function: &Function, value: Value, block: Block) -> Option<u64> {
        let place = self.cfg.dominators().subtree(block).start;
        match self.facts(function).about(value, place).next()? {
            facts::Claim::Within(range) => range.as_constant(),
            _ => None,
        }
    }

    #[inline]
    fn facts(&self, function: &Function) -> &Facts {
        self.facts.get_or_init(|| {
            let mut facts = Facts::new(function, self.cfg.order().len());
            for &block in self.cfg.dominators().preorder() {
                learn(&mut facts, function, &self.cfg, block);
            }
            facts
        })
    }

    #[inline]
    fn ask<T>(&self, function: &Function, question: impl FnOnce(&mut Evaluator<'_>) -> T) -> T {
        let memo = &mut self.memo.borrow_mut();
        question(&mut Evaluator::new(function, &self.cfg, self.facts(function), memo))
    }
}

#[inline]
fn learn(facts: &mut Facts, function: &Function, cfg: &Cfg, block: Block) {
    if let &[only] = cfg.predecessors(block)
        && let Some((condition, truth)) = condition_on(function, only)
    {
        let scope = cfg.dominators().subtree(block);
        facts::take_apart(function, condition, truth, &mut |subject, claim| {
            if !function[subject].is_leaf() {
                facts.add(subject, claim, scope.clone());
            }
        });
    } else if let Some((operand, range)) = cases_into(function, cfg, block) {
        facts.add(operand, facts::Claim::Within(range), cfg.dominators().subtree(block));
    }
}

/// The operand of the switch whose cases are the only ways into a block, and the range that has them.
#[inline]
fn cases_into(function: &Function, cfg: &Cfg, block: Block) -> Option<(Value, Range)> {
    /// The table is searched for each block that it leads to.
    const MOST_CASES: usize = 16;
    let edges = cfg.predecessors(block);
    let source =
        edges.first().filter(|edge| function.terminator(edge.block).op == Op::Switch)?.block;
    let (operand, cases) =
        (function.resolve(function.terminator(source).arg(0)), function.cases(source));
    let is_a_case = |edge: &Predecessor| edge.block == source && edge.edge() != 0;
    if cases.len() > MOST_CASES || function[operand].is_leaf() || !edges.iter().all(is_a_case) {
        return None;
    }
    let mask = function.ty(operand).mask() as u64;
    let own =
        cases.iter().filter(|case| function[source].edges[case.edge as usize].target == block);
    let range = own.map(|case| Range::between(case.low, case.high, mask)).reduce(Range::hull)?;
    Some((operand, range))
}

/// The condition of the branch that an edge leaves, and its value along that edge.
#[inline]
fn condition_on(function: &Function, edge: Predecessor) -> Option<(Value, bool)> {
    let terminator = function.terminator(edge.block);
    (terminator.op == Op::Branch).then(|| (terminator.arg(0), edge.edge() == 0))
}
