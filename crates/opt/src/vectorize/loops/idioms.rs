//! Computations that C has to write in wide integers, and that narrow lanes can do another way.

use keel_ir::{Idiom, Node, Op, Type, Value, ValueList};

use super::Outcome;
use super::lanes::Emitter;
use super::reductions::Reduction;
use crate::analysis::loops::CanonicalLoop;
use crate::analysis::values::without_addend;

type MakeIdiom = fn(Value, Value) -> Idiom;

/// The two operands, if a node is their rounded average or their distance.
pub fn recognize(function: &keel_ir::Function, node: &Node) -> Option<(MakeIdiom, [Value; 2])> {
    let operands = |value: Value, op| {
        (function[value].op == op).then(|| [0, 1].map(|it| function[value].arg(it)))
    };
    match (node.op, node.args()) {
        (Op::LShr | Op::AShr, &[total, count]) if function.as_signed(count) == Some(1) => {
            let (sum, outer) = without_addend(function, total);
            let [(a, first), (b, second)] =
                operands(sum, Op::Add)?.map(|it| without_addend(function, it));
            (outer.checked_add(first)?.checked_add(second)? == 1)
                .then_some((Idiom::Average, [a, b]))
        }
        (Op::Select, &[test, yes, no]) => {
            let test = Some(&function[test])
                .filter(|test| matches!(test.op, Op::SLt | Op::SLe | Op::ULt | Op::ULe))?;
            let is_negation = |of: Value, value: Value| {
                let swapped = operands(of, Op::Sub).map(|[a, b]| [b, a]);
                (function[value].op == Op::Neg && function[value].arg(0) == of)
                    || (swapped.is_some() && operands(value, Op::Sub) == swapped)
            };
            let is_signed = matches!(test.op, Op::SLt | Op::SLe);
            let is_zero = |side| is_signed && function.as_signed(test.arg(side)) == Some(0);
            let pair = if is_zero(1) && test.arg(0) == no {
                operands(no, Op::Sub)
            } else if is_zero(0) && test.arg(1) == yes {
                operands(yes, Op::Sub)
            } else {
                operands(no, Op::Sub).filter(|pair| pair == test.args())
            };
            pair.filter(|_| is_negation(no, yes) || is_negation(yes, no))
                .map(|pair| (Idiom::Distance as MakeIdiom, pair))
        }
        _ => None,
    }
}

/// Whether vector code may use a value that the scalar loop reaches only through another. One of an
/// earlier inner loop is missing on the way around that loop, once it has vector code too.
pub fn may_use(function: &keel_ir::Function, scope: &CanonicalLoop<'_>, value: Value) -> bool {
    let loops = scope.cfg.loops();
    loops
        .loop_of(function.block_of(value))
        .is_none_or(|id| id == scope.id || !loops.is_innermost(id))
}

/// How the terms of a sum get into its wider lanes, in whatever order is cheapest.
#[derive(Clone, Copy)]
pub enum WideningSum {
    /// Neighbours are added until they are wide enough.
    Neighbours {
        term: Value,
        lane: Type,
        is_signed: bool,
    },
    Products([Value; 2]),
}

impl WideningSum {
    /// As many vectors as hold these lanes hold the sum.
    pub fn narrow_lane(self) -> Type {
        match self {
            WideningSum::Neighbours { lane, .. } => lane,
            WideningSum::Products(_) => Type::I16,
        }
    }
}

impl Emitter<'_, '_> {
    pub fn idiom(
        &mut self,
        make: MakeIdiom,
        operands: [Value; 2],
        lane: Type,
    ) -> Outcome<ValueList> {
        let (a, b) = (self.lanes(operands[0], lane)?, self.lanes(operands[1], lane)?);
        Ok(a.iter().zip(b).map(|(&a, b)| self.cursor.idiom(make(a, b), lane)).collect())
    }

    pub fn as_widening_sum(&mut self, reduction: &Reduction) -> Option<WideningSum> {
        let function = &*self.cursor.function;
        let term = match (function[reduction.next].op, function[reduction.next].args()) {
            (Op::Add, &[a, b]) if a == reduction.param => b,
            (Op::Add, &[a, b]) if b == reduction.param => a,
            _ => return None,
        };
        if self.candidate.sums_products
            && reduction.lane == Type::I32
            && function[term].op == Op::Mul
            && function[term].args().iter().all(|&it| may_use(function, &self.candidate.scope, it))
        {
            let (lane, bounds) = self.candidate.widths.of_pair(function, function[term].args());
            if lane.bits() <= Type::I16.bits() && bounds.fits_signed(Type::I16) {
                return Some(WideningSum::Products([0, 1].map(|it| function[term].arg(it))));
            }
        }
        let width = self.candidate.widths.of(function, term);
        let (lane, is_signed) = (width.working_lane(reduction.lane), width.bounds.low < 0);
        // Few targets shift 64-bit lanes with their signs.
        let is_cheap = !is_signed || reduction.lane != Type::I64;
        (lane != reduction.lane && is_cheap).then_some(WideningSum::Neighbours {
            term,
            lane,
            is_signed,
        })
    }

    /// The parts of a sum after a round.
    pub fn add_widening(&mut self, sum: WideningSum, reduction: &Reduction) -> Outcome<ValueList> {
        let terms = match sum {
            WideningSum::Products([a, b]) => {
                let (a, b) = (self.lanes(a, Type::I16)?, self.lanes(b, Type::I16)?);
                a.iter()
                    .zip(b)
                    .map(|(&a, b)| self.cursor.idiom(Idiom::SumOfProducts(a, b), Type::I32))
                    .collect()
            }
            WideningSum::Neighbours { term, mut lane, is_signed } => {
                let mut parts = self.lanes(term, lane)?;
                // Eight bytes are summed at once. Their sum fills the first of any narrower lanes.
                let is_bytes = lane == Type::I8 && !is_signed && self.candidate.sums_products;
                let widest = if is_bytes { Type::I64 } else { reduction.lane };
                while let Some(wider) = lane.doubled().filter(|_| lane != widest) {
                    for part in &mut parts {
                        let [lower, upper] = self.cursor.halves_of_lanes(wider, *part, is_signed);
                        *part = self.cursor.lanewise(Op::Add, wider, lower, upper);
                    }
                    lane = wider;
                }
                parts
            }
        };
        let so_far = self.made[&(reduction.param, reduction.lane)].clone();
        Ok(self.binary(Op::Add, reduction.lane, &so_far, &terms))
    }
}
