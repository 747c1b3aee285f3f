//! Comparisons as statements about two values, and what those that hold say about another.

use keel_ir::{Function, Node, Op, Value};

use super::{Possible, Range};

/// Of two integers or pointers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub op: Op,
    pub left: Value,
    pub right: Value,
}

impl Comparison {
    /// The comparison that holds when a condition has the value `truth`.
    pub fn of(function: &Function, condition: Value, truth: bool) -> Option<Comparison> {
        let comparison = Comparison::made_by(function, &function[condition])?;
        Some(if truth { comparison } else { comparison.negated() })
    }

    pub(super) fn made_by(function: &Function, node: &Node) -> Option<Comparison> {
        let operand = |index: usize| function.resolve(node.arg(index));
        let is_one = node.op.is_int_comparison();
        is_one.then(|| Comparison { op: node.op, left: operand(0), right: operand(1) })
    }

    pub fn negated(self) -> Comparison {
        let op = opposite(self.op);
        match op {
            Op::Eq | Op::Ne => Comparison { op, ..self },
            _ => Comparison { op, left: self.right, right: self.left },
        }
    }

    /// For a comparison with a constant that can hold: the other operand, and the values for which it does.
    #[inline]
    pub fn range(self, function: &Function) -> Option<(Value, Range)> {
        let constant = |value: Value| {
            let mask = Possible::any_of(function.ty(value)).range.mask;
            function.as_signed(value).map(|number| Range::only(number as u64, mask))
        };
        match constant(self.right) {
            Some(right) => Some((self.left, right.left_operands(self.op)?)),
            None => Some((self.right, constant(self.left)?.right_operands(self.op)?)),
        }
    }

    /// Like [`Comparison::range`], but if the operand is a sum with a constant, for its other term.
    pub fn root_range(self, function: &Function) -> Option<(Value, Range)> {
        let (subject, range) = self.range(function)?;
        let (root, addend) = without_addend(function, subject);
        Some((root, range.shifted(addend.wrapping_neg() as u64)))
    }
}

/// The comparison that holds of the same operands, swapped, just when this one fails.
pub(super) fn opposite(op: Op) -> Op {
    match op {
        Op::Eq => Op::Ne,
        Op::Ne => Op::Eq,
        Op::SLt => Op::SLe,
        Op::SLe => Op::SLt,
        Op::ULt => Op::ULe,
        _ => Op::ULt,
    }
}

/// An integer as another plus a constant, which may be zero.
#[inline]
pub fn without_addend(function: &Function, value: Value) -> (Value, i64) {
    let node = &function[value];
    let addend = (node.op == Op::Add).then(|| function.as_signed(node.arg(1))).flatten();
    addend.map_or((value, 0), |addend| (function.resolve(node.arg(0)), addend))
}

/// The five ways in which two integers can relate, one bit each: "less" is signed, "below" unsigned.
const EQUAL: u8 = 1;
const LESS_BELOW: u8 = 2;
const LESS_ABOVE: u8 = 4;
const GREATER_BELOW: u8 = 8;
const GREATER_ABOVE: u8 = 16;
const INT_OUTCOMES: u8 = EQUAL | LESS_BELOW | LESS_ABOVE | GREATER_BELOW | GREATER_ABOVE;
/// A sixth for floating-point numbers, which otherwise use three of those.
const UNORDERED: u8 = 32;
const FLOAT_OUTCOMES: u8 = EQUAL | LESS_BELOW | GREATER_ABOVE | UNORDERED;

/// The ways in which two values may relate. Unlike a [`Comparison`], it can also stand for a
/// floating-point comparison that fails, and for several comparisons together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Relation {
    pub left: Value,
    pub right: Value,
    outcomes: u8,
}

impl Relation {
    /// What holds when a comparison of any kind has the value `truth`.
    pub fn of(op: Op, [left, right]: [Value; 2], truth: bool) -> Relation {
        let (less, below) = (LESS_BELOW | LESS_ABOVE, LESS_BELOW | GREATER_BELOW);
        let (all, holding) = match op.signaling() {
            Op::FEq => (FLOAT_OUTCOMES, EQUAL),
            Op::FNe => (FLOAT_OUTCOMES, FLOAT_OUTCOMES & !EQUAL),
            Op::FLt => (FLOAT_OUTCOMES, LESS_BELOW),
            Op::FLe => (FLOAT_OUTCOMES, LESS_BELOW | EQUAL),
            Op::FUnordered => (FLOAT_OUTCOMES, UNORDERED),
            Op::Eq => (INT_OUTCOMES, EQUAL),
            Op::Ne => (INT_OUTCOMES, INT_OUTCOMES & !EQUAL),
            Op::SLt => (INT_OUTCOMES, less),
            Op::SLe => (INT_OUTCOMES, less | EQUAL),
            Op::ULt => (INT_OUTCOMES, below),
            _ => (INT_OUTCOMES, below | EQUAL),
        };
        Relation { left, right, outcomes: if truth { holding } else { all & !holding } }
    }

    /// Given that all of `known` hold, whether this does.
    pub fn decided_by(self, known: impl Iterator<Item = Relation>) -> Option<bool> {
        let possible = known.filter_map(|known| known.outcomes_for(self)).reduce(|a, b| a & b)?;
        if possible & !self.outcomes == 0 {
            Some(true)
        } else {
            (possible & self.outcomes == 0).then_some(false)
        }
    }

    /// The outcomes in the operand order of `other`, if that is about the same two values.
    fn outcomes_for(self, other: Relation) -> Option<u8> {
        if (self.left, self.right) == (other.left, other.right) {
            return Some(self.outcomes);
        }
        if (self.left, self.right) != (other.right, other.left) {
            return None;
        }
        let mut outcomes = self.outcomes & (EQUAL | UNORDERED);
        for (a, b) in [(LESS_BELOW, GREATER_ABOVE), (LESS_ABOVE, GREATER_BELOW)] {
            outcomes |= if self.outcomes & a != 0 { b } else { 0 };
            outcomes |= if self.outcomes & b != 0 { a } else { 0 };
        }
        Some(outcomes)
    }
}
