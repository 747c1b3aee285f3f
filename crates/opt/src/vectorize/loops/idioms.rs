//! Computations that C has to write in wide integers, and that narrow lanes can do another way.

use keel_ir::{Function, Idiom, Node, Op, Saturation, Type, Value, ValueList};

use super::Outcome;
use super::lanes::Emitter;
use crate::analysis::loops::{CanonicalLoop, Carried, CarriedKind};
use crate::analysis::values::{Bounds, Comparison, without_addend};

/// An operand of an idiom.
#[derive(Clone, Copy)]
pub enum Term {
    Value(Value),
    Number(i64),
}

#[derive(Clone, Copy)]
pub enum Kind {
    Average,
    Distance,
    Saturating(Saturation),
}

/// How a value is computed from two that fit a narrower lane.
#[derive(Clone, Copy)]
pub struct Shortcut {
    pub kind: Kind,
    pub terms: [Term; 2],
}

/// An integer that selections keep within limits.
#[derive(Clone, Copy)]
pub struct Clamp {
    pub value: Value,
    pub limits: Bounds,
}

impl Clamp {
    /// `is_natural` says whether a value is never negative, so that unsigned comparisons do as signed ones.
    pub fn of(
        function: &Function,
        value: Value,
        is_natural: &impl Fn(Value) -> bool,
    ) -> Option<Clamp> {
        let (bound, rest) = Clamp::one_side(function, value, is_natural)?;
        let (inner, root) = match Clamp::one_side(function, rest, is_natural) {
            Some((inner, root)) if inner.value == root && [root, rest].contains(&bound.value) => {
                (inner.limits, root)
            }
            _ if bound.value == rest => (bound.limits, rest),
            _ => return None,
        };
        Some(Clamp { value: root, limits: bound.limits.intersection(inner)? })
    }

    /// For a selection of a constant whenever some value is beyond it: that value, and the other choice.
    fn one_side(
        function: &Function,
        value: Value,
        is_natural: &impl Fn(Value) -> bool,
    ) -> Option<(Clamp, Value)> {
        let node = Some(&function[value])
            .filter(|it| it.op == Op::Select && it.ty.is_lane() && it.ty.is_int())?;
        let when = function.as_signed(node.arg(1)).is_some();
        let (limit, rest) =
            if when { (node.arg(1), node.arg(2)) } else { (node.arg(2), node.arg(1)) };
        let test = Comparison::of(function, node.arg(0), when)?;
        let (subject, _) = test.range(function)?;
        let is_above = subject == test.right;
        let compared =
            i128::from(function.as_signed(if is_above { test.left } else { test.right })?);
        let is_strict = match test.op {
            Op::SLt | Op::SLe => test.op == Op::SLt,
            Op::ULt | Op::ULe if compared >= 0 && is_natural(subject) => test.op == Op::ULt,
            _ => return None,
        };
        let (limit, all) = (i128::from(function.as_signed(limit)?), Bounds::signed(node.ty));
        // It makes no difference whether the limit itself is replaced.
        let step = if is_above { 1 } else { -1 };
        let nearest_replaced = compared + step * i128::from(is_strict);
        let limits =
            if is_above { Bounds { high: limit, ..all } } else { Bounds { low: limit, ..all } };
        let is_clamp =
            [limit, limit + step].contains(&nearest_replaced) && function.ty(subject) == node.ty;
        is_clamp.then_some((Clamp { value: subject, limits }, rest))
    }

    /// The terms of the clamped value, and whether it is their difference.
    pub fn terms(self, function: &Function) -> Option<([Term; 2], bool)> {
        let node = Some(&function[self.value]).filter(|it| matches!(it.op, Op::Add | Op::Sub))?;
        Some(match function.as_signed(node.arg(1)) {
            Some(number) if node.op == Op::Add => {
                ([Term::Value(node.arg(0)), Term::Number(number.checked_abs()?)], number < 0)
            }
            _ => ([0, 1].map(|it| Term::Value(node.arg(it))), node.op == Op::Sub),
        })
    }
}

/// The two operands, if a node is their rounded average or their distance.
pub fn recognize(function: &Function, node: &Node) -> Option<(Kind, [Value; 2])> {
    let operands = |value: Value, op| {
        (function[value].op == op).then(|| [0, 1].map(|it| function[value].arg(it)))
    };
    match (node.op, node.args()) {
        (Op::LShr | Op::AShr, &[total, count]) if function.as_signed(count) == Some(1) => {
            let (sum, outer) = without_addend(function, total);
            let [(a, first), (b, second)] =
                operands(sum, Op::Add)?.map(|it| without_addend(function, it));
            (outer.checked_add(first)?.checked_add(second)? == 1).then_some((Kind::Average, [a, b]))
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
                .map(|pair| (Kind::Distance, pair))
        }
        _ => None,
    }
}

/// Whether vector code may use a value that the scalar loop reaches only through another. One of an
/// earlier inner loop is missing on the way around that loop, once it has vector code too.
pub fn may_use(function: &Function, scope: &CanonicalLoop<'_>, value: Value) -> bool {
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
    pub fn shortcut(&mut self, shortcut: Shortcut, lane: Type) -> Outcome<ValueList> {
        let [a, b] = shortcut.terms.map(|term| match term {
            Term::Value(value) => self.lanes(value, lane),
            Term::Number(number) => self.uniform(lane, number),
        });
        let make = |a, b| match shortcut.kind {
            Kind::Average => Idiom::Average(a, b),
            Kind::Distance => Idiom::Distance(a, b),
            Kind::Saturating(saturation) => Idiom::Saturating(saturation, a, b),
        };
        Ok(a?.iter().zip(b?).map(|(&a, b)| self.cursor.idiom(make(a, b), lane)).collect())
    }

    /// Narrows a value that is clamped to just the range of the narrower lane, in the steps that the
    /// target has instructions for.
    pub fn pack_clamped(
        &mut self,
        value: Value,
        from: Type,
        to: Type,
    ) -> Outcome<Option<ValueList>> {
        let widths = &self.candidate.widths;
        let is_natural = |it: Value| widths.of(self.cursor.function, it).bounds.low >= 0;
        let can_pack =
            self.candidate.packs_clamped_lanes && to.bits() < from.bits() && from != Type::I64;
        let clamp = can_pack.then(|| Clamp::of(self.cursor.function, value, &is_natural)).flatten();
        let Some(clamp) =
            clamp.filter(|it| may_use(self.cursor.function, &self.candidate.scope, it.value))
        else {
            return Ok(None);
        };
        let bounds = widths.of(self.cursor.function, clamp.value).bounds;
        let does_the_same = |it: &Bounds| {
            bounds.intersection(*it).is_some()
                && bounds.intersection(*it) == bounds.intersection(clamp.limits)
        };
        let limits = [Bounds::unsigned(to), Bounds::signed(to)].into_iter().find(does_the_same);
        let Some(limits) = limits.filter(|_| bounds.fits_signed(from)) else { return Ok(None) };
        let (mut parts, mut lane) = (self.lanes(clamp.value, from)?, from);
        while lane != to {
            let half =
                Type::int_of_bytes((lane.bytes() / 2).into()).expect("it is wider than another");
            let Bounds { low, high } = if half == to { limits } else { Bounds::signed(half) };
            parts
                .iter_mut()
                .for_each(|it| *it = self.cursor.clamp(lane, *it, [low as i64, high as i64]));
            (parts, lane) = (self.resize(parts, lane, half, true)?, half);
        }
        Ok(Some(parts))
    }

    pub fn as_widening_sum(&mut self, reduction: &Carried) -> Option<WideningSum> {
        let (function, own) = (&*self.cursor.function, self.cursor.ty(reduction.param));
        if !matches!(reduction.kind, CarriedKind::Reduction(_)) {
            return None;
        }
        let term = match (function[reduction.next].op, function[reduction.next].args()) {
            (Op::Add, &[a, b]) if a == reduction.param => b,
            (Op::Add, &[a, b]) if b == reduction.param => a,
            _ => return None,
        };
        if self.candidate.sums_products
            && own == Type::I32
            && function[term].op == Op::Mul
            && function[term].args().iter().all(|&it| may_use(function, &self.candidate.scope, it))
        {
            let (lane, bounds) = self.candidate.widths.of_pair(function, function[term].args());
            if lane.bits() <= Type::I16.bits() && bounds.fits_signed(Type::I16) {
                return Some(WideningSum::Products([0, 1].map(|it| function[term].arg(it))));
            }
        }
        let width = self.candidate.widths.of(function, term);
        let (lane, is_signed) = (width.working_lane(own), width.bounds.low < 0);
        // Few targets shift 64-bit lanes with their signs.
        let is_cheap = !is_signed || own != Type::I64;
        (lane != own && is_cheap).then_some(WideningSum::Neighbours { term, lane, is_signed })
    }

    /// The parts of a sum after a round.
    pub fn add_widening(&mut self, sum: WideningSum, reduction: &Carried) -> Outcome<ValueList> {
        let own = self.cursor.ty(reduction.param);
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
                let widest = if is_bytes { Type::I64 } else { own };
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
        let so_far = self.made[&(reduction.param, own)].clone();
        Ok(self.binary(Op::Add, own, &so_far, &terms))
    }
}
