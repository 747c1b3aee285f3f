//! The least and the greatest value that an integer may have.

use keel_ir::Op;

use crate::ast::{ExprId, ExprKind};
use crate::check::Checker;
use crate::types::Type;

/// Deeper operands may have any value of their types.
const SEARCH_DEPTH: u32 = 8;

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
        use ExprKind::{And, Compare, Not, Or};
        self.ty(expr).is(Type::BOOL)
            || matches!(self.kind(expr), Compare { .. } | Not(_) | And(..) | Or(..))
    }

    /// What the form of an integer expression shows, whatever its variables hold.
    pub(super) fn bounds_of(&self, expr: ExprId) -> Bounds {
        self.bounds_within(expr, SEARCH_DEPTH)
    }

    fn bounds_within(&self, expr: ExprId, depth: u32) -> Bounds {
        let of = |operand| {
            let is_integer = self.types().is_integer(self.ty(operand));
            (is_integer && depth > 0).then(|| self.bounds_within(operand, depth - 1))
        };
        let found = match self.kind(expr) {
            ExprKind::Constant(_) => self.integer_value(expr).map(Bounds::exactly),
            _ if self.is_boolean(expr) => Some(Bounds::TRUTH),
            ExprKind::Local(_) | ExprKind::Global(_) => {
                self.value_if_const(expr).filter(|&it| self.is_constant(it)).and_then(of)
            }
            ExprKind::Convert(value)
            | ExprKind::Comma(_, value)
            | ExprKind::Let(_, value)
            | ExprKind::Bound(value) => of(value),
            ExprKind::Binary(op, _, a, b) => of(a).zip(of(b)).and_then(|(a, b)| a.after(op, b)),
            ExprKind::Conditional(_, a, b) => of(a).zip(of(b)).map(|(a, b)| a.hull(b)),
            _ => None,
        };
        let all = self.bounds_of_type(self.exact_type(expr));
        found.filter(|&it| all.covers(it)).unwrap_or(all)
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
