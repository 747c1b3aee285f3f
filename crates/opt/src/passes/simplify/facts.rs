//! What the branches above a block have established, kept during one walk down the dominator tree.

use keel_ir::analysis::Dominators;
use keel_ir::{Block, EntityRef, Function, Op, Type, Value};

use crate::analysis::comparison::Comparison;

/// Older facts about one value are not consulted: a chain of `else if` would make that quadratic.
const MOST_FACTS_CONSULTED: usize = 6;
/// How many levels of `and`, `or` and `not` are taken apart.
const DEEPEST_CONDITION: u32 = 3;
const NO_FACT: u32 = u32::MAX;

struct Fact {
    /// It holds in what this block dominates.
    block: Block,
    holds: Comparison,
    /// The next older fact about the same value.
    previous: u32,
}

pub struct Facts {
    facts: Vec<Fact>,
    latest: Vec<u32>,
}

impl Facts {
    pub fn new(function: &Function) -> Facts {
        Facts { facts: Vec::new(), latest: vec![NO_FACT; function.value_count()] }
    }

    #[inline]
    pub fn mentions(&self, value: Value) -> bool {
        self.latest.get(value.index()).is_some_and(|&fact| fact != NO_FACT)
    }

    pub fn learn(
        &mut self,
        function: &mut Function,
        dominators: &Dominators,
        block: Block,
        condition: Value,
        truth: bool,
    ) {
        let mut pending = smallvec::SmallVec::<[_; 4]>::from_slice(&[(condition, truth, 0)]);
        while let Some((condition, truth, depth)) = pending.pop() {
            let node = function[condition];
            let as_constant = Comparison {
                op: Op::Eq,
                left: condition,
                right: function.constant(Type::Bool, truth.into()),
            };
            for holds in Comparison::of(function, condition, truth).into_iter().chain([as_constant])
            {
                for subject in [holds.left, holds.right]
                    .into_iter()
                    .filter(|&value| !function[value].is_leaf())
                {
                    let previous = self.current(dominators, block, subject);
                    self.latest.resize(self.latest.len().max(subject.index() + 1), NO_FACT);
                    self.latest[subject.index()] = self.facts.len() as u32;
                    self.facts.push(Fact { block, holds, previous });
                }
            }
            let parts_are = match (node.op, truth) {
                (Op::And, true) | (Op::Not, false) => true,
                (Op::Or, false) | (Op::Not, true) => false,
                _ => continue,
            };
            if depth < DEEPEST_CONDITION {
                pending.extend(node.args().iter().map(|&part| (part, parts_are, depth + 1)));
            }
        }
    }

    /// The newest fact about a value that holds in `block`. The walk never returns to the others.
    fn current(&mut self, dominators: &Dominators, block: Block, subject: Value) -> u32 {
        let Some(latest) = self.latest.get_mut(subject.index()) else { return NO_FACT };
        while let Some(fact) =
            self.facts.get(*latest as usize).filter(|fact| !dominators.dominates(fact.block, block))
        {
            *latest = fact.previous;
        }
        *latest
    }

    fn about(
        &mut self,
        dominators: &Dominators,
        block: Block,
        subject: Value,
    ) -> impl Iterator<Item = Comparison> + '_ {
        let newest = self.current(dominators, block, subject);
        let chain = std::iter::successors(self.facts.get(newest as usize), |fact| {
            self.facts.get(fact.previous as usize)
        });
        chain.take(MOST_FACTS_CONSULTED).map(|fact| fact.holds)
    }

    /// The constant that a value equals in `block`.
    pub fn constant(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        block: Block,
        value: Value,
    ) -> Option<Value> {
        let newest = self.about(dominators, block, value).next()?;
        (newest.op == Op::Eq && function[newest.right].op == Op::Constant).then_some(newest.right)
    }

    pub fn decide(
        &mut self,
        function: &Function,
        dominators: &Dominators,
        block: Block,
        asked: Comparison,
    ) -> Option<bool> {
        let subject = if function[asked.left].is_leaf() { asked.right } else { asked.left };
        self.about(dominators, block, subject).find_map(|known| known.decides(function, asked))
    }
}
