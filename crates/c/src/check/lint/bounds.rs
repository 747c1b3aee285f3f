//! The least and the greatest value that an integer may have.

use std::cell::Cell;

use keel_ir::Op;

use crate::ast::{ExprId, ExprKind, Primitive};
use crate::builtins::{self, Builtin};
use crate::check::Checker;
use crate::types::Type;

/// How many parts of an expression are looked at. Further ones may have any value of their types.
const SEARCH_BUDGET: u32 = 128;

/// No built-in counts more bits than this.
const BIT_COUNTS: Bounds = Bounds { least: 0, most: i128::BITS as i128 };

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    pub least: i128,
    pub most: i128,
}

impl Bounds {
    pub const TRUTH: Bounds = Bounds { least: 0, most: 1 };

    pub fn exactly(value: i128) -> Bounds {
        Bounds { least: value, most: value }
    }

    /// Those of more than 127 bits are cut off.
    pub fn of_bits(width: u32, is_signed: bool) -> Bounds {
        let unused = (i128::BITS - 1).saturating_sub(width.saturating_sub(is_signed.into()));
        let most = i128::MAX >> unused;
        Bounds { least: if is_signed { !most } else { 0 }, most }
    }

    pub fn single(self) -> Option<i128> {
        (self.least == self.most).then_some(self.least)
    }

    pub fn has(self, value: i128) -> bool {
        (self.least..=self.most).contains(&value)
    }

    pub fn covers(self, other: Bounds) -> bool {
        self.has(other.least) && self.has(other.most)
    }

    pub fn hull(self, other: Bounds) -> Bounds {
        Bounds { least: self.least.min(other.least), most: self.most.max(other.most) }
    }

    pub fn overlap(self, other: Bounds) -> Option<Bounds> {
        let (least, most) = (self.least.max(other.least), self.most.min(other.most));
        (least <= most).then_some(Bounds { least, most })
    }

    /// What is left if no value can be below `least`.
    fn at_least(self, least: i128) -> Bounds {
        self.overlap(Bounds { least, ..self }).unwrap_or(self)
    }

    /// The result of an operation that does not wrap.
    pub fn after(self, op: Op, other: Bounds) -> Option<Bounds> {
        let corners = |apply: fn(i128, i128) -> Option<i128>| {
            let ends = |a| {
                Some(
                    Bounds::exactly(apply(a, other.least)?)
                        .hull(Bounds::exactly(apply(a, other.most)?)),
                )
            };
            Some(ends(self.least)?.hull(ends(self.most)?))
        };
        let up_to = |most| Some(Bounds { least: 0, most });
        let are_single = self.single().is_some() && other.single().is_some();
        let is_count = Bounds { least: 0, most: 63 }.covers(other);
        match op {
            Op::Add => corners(i128::checked_add),
            Op::Sub => corners(i128::checked_sub),
            Op::Mul => corners(i128::checked_mul),
            Op::SDiv | Op::UDiv if other.least > 0 => corners(i128::checked_div),
            Op::Shl if is_count => corners(|a, b| a.checked_mul(1 << b)),
            Op::LShr | Op::AShr if is_count => corners(|a, b| Some(a >> b)),
            Op::SRem | Op::URem if are_single => corners(i128::checked_rem),
            Op::And if are_single => corners(|a, b| Some(a & b)),
            Op::Or if are_single => corners(|a, b| Some(a | b)),
            Op::Xor if are_single => corners(|a, b| Some(a ^ b)),
            Op::SRem | Op::URem if other.least > 0 => Some(Bounds {
                least: if self.least < 0 { 1 - other.most } else { 0 },
                most: other.most - 1,
            }),
            Op::SRem | Op::URem if self.least >= 0 => up_to(self.most),
            Op::And => {
                up_to([self, other].iter().filter(|it| it.least >= 0).map(|it| it.most).min()?)
            }
            Op::Or | Op::Xor if self.least >= 0 && other.least >= 0 => {
                Some(Bounds::of_bits(i128::BITS - (self.most | other.most).leading_zeros(), false))
            }
            _ => None,
        }
    }
}

impl Checker<'_> {
    pub(super) fn bounds_of_type(&self, ty: Type) -> Bounds {
        let types = self.types();
        if types.underlying(ty).is(Type::BOOL) {
            return Bounds::TRUTH;
        }
        Bounds::of_bits(types.precision(ty), types.is_signed(ty))
    }

    /// Whether it is 0 or 1 by its type or its operator.
    pub(super) fn is_boolean(&self, expr: ExprId) -> bool {
        self.ty(expr).is(Type::BOOL) || self.kind(expr).is_test()
    }

    /// What the form of an integer expression shows, whatever its variables hold.
    pub(super) fn bounds_of(&self, expr: ExprId) -> Bounds {
        self.bounds_within(expr, &Cell::new(SEARCH_BUDGET))
    }

    /// The same, unless the expression is too large to look at all of it.
    pub(super) fn examined_bounds(&self, expr: ExprId) -> Option<Bounds> {
        let budget = Cell::new(SEARCH_BUDGET);
        Some(self.bounds_within(expr, &budget)).filter(|_| budget.get() > 0)
    }

    fn operand_bounds(&self, operand: ExprId, budget: &Cell<u32>) -> Option<Bounds> {
        budget.set(budget.get().checked_sub(1)?);
        self.types().is_integer(self.ty(operand)).then(|| self.bounds_within(operand, budget))
    }

    fn bounds_within(&self, expr: ExprId, budget: &Cell<u32>) -> Bounds {
        use ExprKind::*;
        let of = |operand| self.operand_bounds(operand, budget);
        let found = match self.kind(expr) {
            Constant(_) => self.integer_value(expr).map(Bounds::exactly),
            _ if self.is_boolean(expr) => Some(Bounds::TRUTH),
            Local(_) | Global(_) => {
                self.value_if_const(expr).filter(|&it| self.is_constant(it)).and_then(of)
            }
            Convert(value) | Bound(value) => of(value),
            Comma(_, value) | Let(_, value) | Assign(_, value) | Statements(_, Some(value)) => {
                of(value)
            }
            Primitive(self::Primitive::Expect(_), list) => of(self.unit.expr_lists[list][0]),
            Primitive(self::Primitive::IsConstant | self::Primitive::Overflows(_), _) => {
                Some(Bounds::TRUTH)
            }
            Unary(Op::LeadingZeros | Op::TrailingZeros | Op::PopCount, ..) => Some(BIT_COUNTS),
            Call(callee, _) if self.counts_bits(callee) => Some(BIT_COUNTS),
            Unary(Op::Neg, _, a) => of(a).and_then(|a| Bounds::exactly(0).after(Op::Sub, a)),
            Binary(op, _, a, b) => of(a).zip(of(b)).and_then(|(left, right)| {
                let result = self.defined_result(self.ty(expr), op, left, right)?;
                let is_square = op == Op::Mul && self.are_same(a, b);
                Some(if is_square { result.at_least(0) } else { result })
            }),
            Conditional(test, then, otherwise) => {
                let arm = |value, truth| {
                    let least = self.least_under(value, test, truth, budget);
                    Some(of(value)?.at_least(least.unwrap_or(i128::MIN)))
                };
                arm(then, true).zip(arm(otherwise, false)).map(|(a, b)| a.hull(b))
            }
            _ => None,
        };
        let all = self.bounds_of_type(self.exact_type(expr));
        found.filter(|&it| all.covers(it)).unwrap_or(all)
    }

    /// The results for those operands that the operation is defined for.
    fn defined_result(&self, ty: Type, op: Op, left: Bounds, right: Bounds) -> Option<Bounds> {
        let right = match op {
            Op::Shl | Op::LShr | Op::AShr => right
                .overlap(Bounds { least: 0, most: i128::from(self.types().precision(ty)) - 1 })?,
            Op::SDiv | Op::UDiv if right.least == 0 => right.at_least(1),
            _ => right,
        };
        let result = left.after(op, right)?;
        // `1 << 31` is common enough to count as defined.
        let wraps = !self.types().is_signed(ty) || op == Op::Shl && right.single().is_some();
        if wraps { Some(result) } else { result.overlap(self.bounds_of_type(ty)) }
    }

    /// The least that `value` can be where `test` has this truth, as in `abs` and `max`.
    fn least_under(
        &self,
        value: ExprId,
        test: ExprId,
        truth: bool,
        budget: &Cell<u32>,
    ) -> Option<i128> {
        let ExprKind::Compare { op: Op::SLt | Op::SLe, swapped, left, right } = self.kind(test)
        else {
            return None;
        };
        let (lower, upper) = if swapped == truth { (right, left) } else { (left, right) };
        let are_same = |a, b| self.are_same(self.unwidened(a), self.unwidened(b));
        match self.kind(self.unwidened(value)) {
            ExprKind::Unary(Op::Neg, _, negated) if are_same(negated, lower) => {
                self.integer_value(upper)?.checked_neg()
            }
            _ if are_same(value, upper) => Some(self.operand_bounds(lower, budget)?.least),
            _ => None,
        }
    }

    /// Whether it is the C library's twin of a built-in that counts bits, as `ffs` is.
    fn counts_bits(&self, callee: ExprId) -> bool {
        let ExprKind::Global(id) = self.kind(callee) else { return false };
        let twin = [b"__builtin_", self.session.bytes(self.unit.globals[id].name)].concat();
        matches!(builtins::find(&twin), Some(Builtin::Bits(..)))
    }

    pub(super) fn value_if_const(&self, expr: ExprId) -> Option<ExprId> {
        let declared = match self.kind(expr) {
            ExprKind::Local(id) => crate::ast::Declared::Local(id),
            ExprKind::Global(id) => crate::ast::Declared::Global(id),
            _ => return None,
        };
        self.known_values.get(&declared).copied()
    }
}
