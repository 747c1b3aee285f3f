//! What the branches above a block have established, kept during one walk down the dominator tree.

use std::cell::Cell;

use keel_ir::analysis::Dominators;
use keel_ir::{Block, EntityRef, Function, Node, Op, Type, Value};

use crate::analysis::comparison::{Comparison, Range, Relation, without_addend};

/// Older facts about one value are not consulted: a chain of `else if` would make that quadratic.
const MOST_FACTS_CONSULTED: usize = 6;
/// How many levels of `and`, `or` and `not` are taken apart.
const DEEPEST_CONDITION: u32 = 3;
const NO_FACT: u32 = u32::MAX;

/// What is known of one value.
#[derive(Clone, Copy)]
enum Claim {
    Equals(Value),
    Within(Range),
    Related(Relation),
}

struct Fact {
    /// It holds in what this block dominates.
    block: Block,
    claim: Claim,
    /// The next older fact about the same value.
    previous: u32,
}

pub struct Facts<'a> {
    dominators: &'a Dominators,
    /// Where the walk is.
    block: Block,
    facts: Vec<Fact>,
    latest: Vec<Cell<u32>>,
}

impl<'a> Facts<'a> {
    pub fn new(function: &Function, dominators: &'a Dominators) -> Facts<'a> {
        let latest = vec![Cell::new(NO_FACT); function.value_count()];
        Facts {
            dominators,
            block: Block::ENTRY,
            facts: Vec::with_capacity(2 * dominators.preorder().len()),
            latest,
        }
    }

    pub fn enter(&mut self, block: Block) {
        self.block = block;
    }

    #[inline]
    pub fn mentions(&self, value: Value) -> bool {
        self.latest.get(value.index()).is_some_and(|fact| fact.get() != NO_FACT)
    }

    pub fn learn(&mut self, function: &mut Function, condition: Value, truth: bool) {
        let mut pending = smallvec::SmallVec::<[_; 4]>::from_slice(&[(condition, truth, 0)]);
        while let Some((condition, truth, depth)) = pending.pop() {
            let (node, constant) =
                (function[condition], function.constant(Type::Bool, truth.into()));
            self.add(function, condition, Claim::Equals(constant));
            let parts_are = match (node.op, truth) {
                (Op::And, true) | (Op::Not, false) => true,
                (Op::Or, false) | (Op::Not, true) => false,
                (op, _) if op.is_comparison() => {
                    self.learn_comparison(function, condition, truth);
                    continue;
                }
                _ => continue,
            };
            if depth < DEEPEST_CONDITION {
                pending.extend(node.args().iter().map(|&part| (part, parts_are, depth + 1)));
            }
        }
    }

    fn learn_comparison(&mut self, function: &Function, condition: Value, truth: bool) {
        let holds = Comparison::of(function, condition, truth);
        if let Some((subject, range)) = holds.and_then(|holds| holds.root_range(function)) {
            self.add(function, subject, Claim::Within(range));
        } else {
            let relation = Relation::of(&function[condition], truth);
            self.add(function, relation.left, Claim::Related(relation));
            self.add(function, relation.right, Claim::Related(relation));
        }
        if let Some(Comparison { op: Op::Eq, left, right }) = holds
            && function[right].op == Op::Constant
        {
            self.add(function, left, Claim::Equals(right));
        }
    }

    fn add(&mut self, function: &Function, subject: Value, claim: Claim) {
        if !function[subject].is_leaf() {
            self.latest.resize(self.latest.len().max(subject.index() + 1), Cell::new(NO_FACT));
            let previous = self.current(subject);
            self.latest[subject.index()].set(self.facts.len() as u32);
            self.facts.push(Fact { block: self.block, claim, previous });
        }
    }

    /// The newest fact about a value that holds here. The walk never returns to the others.
    #[inline]
    fn current(&self, subject: Value) -> u32 {
        let Some(latest) = self.latest.get(subject.index()) else { return NO_FACT };
        while let Some(fact) = self.facts.get(latest.get() as usize)
            && !self.dominators.dominates(fact.block, self.block)
        {
            latest.set(fact.previous);
        }
        latest.get()
    }

    #[inline]
    fn about(&self, subject: Value) -> impl Iterator<Item = Claim> + '_ {
        let newest = self.facts.get(self.current(subject) as usize);
        let chain = std::iter::successors(newest, |fact| self.facts.get(fact.previous as usize));
        chain.take(MOST_FACTS_CONSULTED).map(|fact| fact.claim)
    }

    /// The constant that a value equals here.
    pub fn constant(&self, value: Value) -> Option<Value> {
        let Claim::Equals(constant) = self.about(value).next()? else { return None };
        Some(constant)
    }

    /// Ranges that a value lies in: those of single facts, narrowed by the newer ones.
    pub fn ranges(&self, function: &Function, value: Value) -> impl Iterator<Item = Range> + '_ {
        let (root, addend) = without_addend(function, value);
        let ranges = self.about(root).filter_map(move |claim| match claim {
            Claim::Within(range) => Some(range.shifted(addend as u64)),
            _ => None,
        });
        ranges.scan(None, |narrowest: &mut Option<Range>, range| {
            Some(
                *narrowest
                    .insert(narrowest.and_then(|known| known.intersection(range)).unwrap_or(range)),
            )
        })
    }

    /// The value here of a comparison of any kind.
    pub fn decide(&self, function: &Function, node: &Node) -> Option<bool> {
        let (left, right) = (node.arg(0), node.arg(1));
        let subject = if function[left].is_leaf() { right } else { left };
        if !self.mentions(subject) && !self.mentions(without_addend(function, subject).0) {
            return None;
        }
        if node.op.is_int_comparison()
            && let Some((_, asked)) = (Comparison { op: node.op, left, right }).range(function)
        {
            return self.ranges(function, subject).find_map(|known| known.decides(asked));
        }
        let known = self.about(subject).filter_map(|claim| match claim {
            Claim::Related(relation) => Some(relation),
            _ => None,
        });
        Relation::of(node, true).decided_by(known)
    }
}
