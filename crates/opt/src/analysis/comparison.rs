//! What comparisons that are known to hold say about another.

use keel_ir::analysis::{Cfg, Predecessor};
use keel_ir::{Block, Function, Node, Op, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub op: Op,
    pub left: Value,
    pub right: Value,
}

/// The numbers from `start` to `start + span`, wrapping around at `mask`. Never empty, never all.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub start: u64,
    pub span: u64,
    mask: u64,
}

impl Range {
    fn new(start: u64, count: u64, mask: u64) -> Option<Range> {
        (count & mask != 0).then(|| Range { start: start & mask, span: (count & mask) - 1, mask })
    }

    pub fn complement(self) -> Range {
        let start = self.start.wrapping_add(self.span).wrapping_add(1) & self.mask;
        Range { start, span: self.mask - self.span - 1, ..self }
    }

    /// How far `other` starts after this range does.
    fn distance_to(self, other: Range) -> u64 {
        other.start.wrapping_sub(self.start) & self.mask
    }

    fn contains(self, inner: Range) -> bool {
        inner.span <= self.span && self.distance_to(inner) <= self.span - inner.span
    }

    /// Given that a number is in this range, whether it is in `other`.
    pub fn decides(self, other: Range) -> Option<bool> {
        if other.contains(self) {
            Some(true)
        } else {
            other.complement().contains(self).then_some(false)
        }
    }

    pub fn is_non_negative(self) -> bool {
        self.start.saturating_add(self.span) <= self.mask / 2
    }

    /// The numbers in both, if they are one range.
    pub fn intersection(self, other: Range) -> Option<Range> {
        self.complement().union(other.complement()).map(Range::complement)
    }

    /// The numbers in either, if they are one range.
    pub fn union(self, other: Range) -> Option<Range> {
        let joined = |first: Range, second: Range| {
            let distance =
                Some(first.distance_to(second)).filter(|&distance| distance <= first.span + 1)?;
            let span = distance.checked_add(second.span)?.max(first.span);
            (span < first.mask).then_some(Range { span, ..first })
        };
        joined(self, other).or_else(|| joined(other, self))
    }

    pub fn shifted(self, amount: u64) -> Range {
        Range { start: self.start.wrapping_add(amount) & self.mask, ..self }
    }
}

/// The five ways in which two integers can relate, one bit each.
const EQUAL: u8 = 1;
const LESS_BELOW: u8 = 2;
const LESS_ABOVE: u8 = 4;
const GREATER_BELOW: u8 = 8;
const GREATER_ABOVE: u8 = 16;
/// A sixth for floating-point numbers, which otherwise use three of those.
const UNORDERED: u8 = 32;
const FLOAT_OUTCOMES: u8 = EQUAL | LESS_BELOW | GREATER_ABOVE | UNORDERED;

/// The ways in which two values may relate. Unlike a [`Comparison`], it can also stand for a
/// floating-point comparison that fails, and for several comparisons together.
#[derive(Clone, Copy, Debug)]
pub struct Relation {
    pub left: Value,
    pub right: Value,
    outcomes: u8,
}

impl Relation {
    /// What holds when a comparison of any kind has the value `truth`.
    pub fn of(node: &Node, truth: bool) -> Relation {
        let (all, holding) = match node.op.signaling() {
            Op::FEq => (FLOAT_OUTCOMES, EQUAL),
            Op::FNe => (FLOAT_OUTCOMES, FLOAT_OUTCOMES & !EQUAL),
            Op::FLt => (FLOAT_OUTCOMES, LESS_BELOW),
            Op::FLe => (FLOAT_OUTCOMES, LESS_BELOW | EQUAL),
            Op::FUnordered => (FLOAT_OUTCOMES, UNORDERED),
            op => (outcomes(Op::Ne) | EQUAL, outcomes(op)),
        };
        Relation {
            left: node.arg(0),
            right: node.arg(1),
            outcomes: if truth { holding } else { all & !holding },
        }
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
        let mirror = [(LESS_BELOW, GREATER_ABOVE), (LESS_ABOVE, GREATER_BELOW)];
        let mirrored = mirror
            .into_iter()
            .flat_map(|(a, b)| [(a, b), (b, a)])
            .filter(|&(from, _)| self.outcomes & from != 0);
        let outcomes = mirrored.fold(self.outcomes & (EQUAL | UNORDERED), |all, (_, to)| all | to);
        ((self.left, self.right) == (other.right, other.left)).then_some(outcomes)
    }
}

impl Comparison {
    /// The comparison that holds when a condition has the value `truth`.
    pub fn of(function: &Function, condition: Value, truth: bool) -> Option<Comparison> {
        let node = &function[condition];
        let comparison = node.op.is_int_comparison().then(|| Comparison {
            op: node.op,
            left: node.arg(0),
            right: node.arg(1),
        })?;
        Some(if truth { comparison } else { comparison.negated() })
    }

    pub fn negated(self) -> Comparison {
        let Comparison { left, right, .. } = self;
        let (op, left, right) = match self.op {
            Op::Eq => (Op::Ne, left, right),
            Op::Ne => (Op::Eq, left, right),
            Op::SLt => (Op::SLe, right, left),
            Op::SLe => (Op::SLt, right, left),
            Op::ULt => (Op::ULe, right, left),
            _ => (Op::ULt, right, left),
        };
        Comparison { op, left, right }
    }

    pub fn relation(self) -> Relation {
        Relation { left: self.left, right: self.right, outcomes: outcomes(self.op) }
    }

    /// Given that this holds, whether `other` does.
    pub fn decides(self, function: &Function, other: Comparison) -> Option<bool> {
        other.relation().decided_by([self.relation()].into_iter()).or_else(|| {
            let ((subject, known), (other_subject, asked)) =
                (self.root_range(function)?, other.root_range(function)?);
            known.decides(asked).filter(|_| subject == other_subject)
        })
    }

    /// Like [`Comparison::range`], but if the operand is a sum with a constant, for its other term.
    pub fn root_range(self, function: &Function) -> Option<(Value, Range)> {
        let (subject, range) = self.range(function)?;
        let (root, addend) = without_addend(function, subject);
        Some((root, range.shifted(addend.wrapping_neg() as u64)))
    }

    /// For a comparison with a constant: the other operand, and the values for which it holds.
    pub fn range(self, function: &Function) -> Option<(Value, Range)> {
        let Some(constant) = function.as_signed(self.right) else {
            function.as_signed(self.left)?;
            let flipped = match self.op {
                Op::Eq | Op::Ne => {
                    return Comparison { left: self.right, right: self.left, ..self }
                        .range(function);
                }
                _ => self.negated(),
            };
            return flipped.range(function).map(|(subject, range)| (subject, range.complement()));
        };
        let (constant, mask) = (constant as u64, function.ty(self.left).mask() as u64);
        let lowest = if matches!(self.op, Op::SLt | Op::SLe) { mask - mask / 2 } else { 0 };
        let range = match self.op {
            Op::Eq => Range::new(constant, 1, mask),
            Op::Ne => Range::new(constant, 1, mask).map(Range::complement),
            Op::SLt | Op::ULt => Range::new(lowest, constant.wrapping_sub(lowest), mask),
            _ => Range::new(lowest, constant.wrapping_sub(lowest).wrapping_add(1), mask),
        };
        Some((self.left, range?))
    }
}

/// An integer as another plus a constant, which may be zero.
pub fn without_addend(function: &Function, value: Value) -> (Value, i64) {
    let node = &function[value];
    let addend = (node.op == Op::Add).then(|| function.as_signed(node.arg(1))).flatten();
    addend.map_or((value, 0), |addend| (node.arg(0), addend))
}

fn outcomes(op: Op) -> u8 {
    let (less, below) = (LESS_BELOW | LESS_ABOVE, LESS_BELOW | GREATER_BELOW);
    match op {
        Op::Eq => EQUAL,
        Op::Ne => LESS_BELOW | LESS_ABOVE | GREATER_BELOW | GREATER_ABOVE,
        Op::SLt => less,
        Op::SLe => less | EQUAL,
        Op::ULt => below,
        _ => below | EQUAL,
    }
}

/// The condition of the branch that an edge leaves, and its value along that edge.
pub fn condition_on_edge(function: &Function, edge: Predecessor) -> Option<(Value, bool)> {
    let terminator = function.terminator(edge.block);
    (terminator.op == Op::Branch).then(|| (terminator.arg(0), edge.edge() == 0))
}

/// The condition that holds throughout a block because one branch is the only way into it.
pub fn condition_on_entry(function: &Function, cfg: &Cfg, block: Block) -> Option<(Value, bool)> {
    let &[only] = cfg.predecessors(block) else { return None };
    condition_on_edge(function, only)
}

#[cfg(test)]
mod tests {
    use keel_ir::{EntityRef, SignatureId, Symbol, Type, fold};

    use super::*;

    #[test]
    fn every_implication_holds_for_all_bytes() {
        let mut function = Function::new(Symbol::new(0), SignatureId::new(0));
        let x = function.add_param(Block::ENTRY, Type::I8);
        let constants =
            [0, 1, 2, 126, 127, 128, 129, 254, 255].map(|bits| function.constant(Type::I8, bits));
        let ops = [Op::Eq, Op::Ne, Op::SLt, Op::SLe, Op::ULt, Op::ULe];
        let pairs = constants.iter().flat_map(|&constant| [(x, constant), (constant, x)]);
        let all: Vec<_> =
            pairs.flat_map(|(left, right)| ops.map(|op| Comparison { op, left, right })).collect();
        let holds = |comparison: Comparison, byte: u128| {
            let [left, right] = [comparison.left, comparison.right]
                .map(|value| function.as_constant(value).unwrap_or(byte));
            fold::binary(comparison.op, Type::I8, left, right) == Some(1)
        };
        let mut decided = 0;
        for (known, asked) in
            all.iter().flat_map(|&known| all.iter().map(move |&asked| (known, asked)))
        {
            if let Some(answer) = known.decides(&function, asked) {
                decided += 1;
                assert!(
                    (0..256).all(|byte| !holds(known, byte) || holds(asked, byte) == answer),
                    "{known:?} {asked:?}"
                );
            }
        }
        assert!(decided > all.len() * all.len() / 3, "only {decided} pairs were decided");
    }
}
