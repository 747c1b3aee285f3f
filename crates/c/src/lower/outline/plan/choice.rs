//! What gcc makes of a `?:` even at `-O0`: some have no branch, and some exchange their arms.

use keel_ir::Op;

use crate::ast::{Bits, ExprId, ExprKind, Unit};
use crate::types::Qualifiers;

/// `condition ? then : otherwise`.
#[derive(Clone, Copy)]
pub struct Choice<'u> {
    pub unit: &'u Unit,
    pub condition: ExprId,
    pub then: ExprId,
    pub otherwise: ExprId,
}

impl Choice<'_> {
    fn bare(&self, mut expr: ExprId) -> ExprId {
        while let ExprKind::Convert(operand) = self.unit.exprs[expr].kind {
            expr = operand;
        }
        expr
    }

    fn size(&self, expr: ExprId) -> u64 {
        self.unit.types.size(self.unit.exprs[expr].ty)
    }

    /// Whether an arm is an operand of the comparison, with all of its bits.
    fn are_same(&self, arm: ExprId, operand: ExprId) -> bool {
        let (a, b) = (self.bare(arm), self.bare(operand));
        let is_steady = !self.unit.exprs[a].ty.has(Qualifiers::VOLATILE)
            && !matches!(self.unit.exprs[a].kind, ExprKind::Call(..));
        match self.unit.constant(a) {
            Some(bits) => Some(bits) == self.unit.constant(b),
            None => is_steady && self.unit.are_same(a, b) && self.size(arm) >= self.size(a),
        }
    }

    fn numbers(&self) -> Option<(u128, u128)> {
        let is_integer = self.unit.types.is_integer(self.unit.exprs[self.then].ty);
        self.unit.constant(self.then).zip(self.unit.constant(self.otherwise)).filter(|_| is_integer)
    }

    pub fn is_truth(&self) -> bool {
        matches!(self.numbers(), Some((0, 1) | (1, 0)))
    }

    /// Whether it is a truth value, a bit, a least or greatest, or an absolute value.
    pub fn is_branchless(&self) -> bool {
        let Choice { unit, condition, then, otherwise } = *self;
        match (self.numbers(), unit.exprs[condition].kind) {
            _ if self.are_same(then, otherwise) => true,
            (Some((bit, 0) | (0, bit)), _) if bit.is_power_of_two() => {
                self.is_truth() || self.tests_bit()
            }
            (_, ExprKind::Compare { op, left, right, .. }) if op.is_int_comparison() => {
                [[then, otherwise], [otherwise, then]].into_iter().any(|[one, other]| {
                    self.are_same(one, left) && self.is_counterpart(op, [left, right], other)
                })
            }
            _ => unit.constant(otherwise) == Some(0) && self.are_same(then, condition),
        }
    }

    fn tests_bit(&self) -> bool {
        let kind = self.unit.exprs[self.bare(self.condition)].kind;
        matches!(kind, ExprKind::Binary(Op::And, _, _, mask) if self.unit.constant(mask).is_some_and(u128::is_power_of_two))
    }

    /// Whether `other` is the comparison's right operand or next to it, or for a test of the sign its left one's negation.
    fn is_counterpart(&self, op: Op, [left, right]: [ExprId; 2], other: ExprId) -> bool {
        let is_ordered = !matches!(op, Op::Eq | Op::Ne);
        match (self.unit.constant(right), self.unit.exprs[self.bare(other)].kind) {
            (Some(0), ExprKind::Unary(Op::Neg, _, negated)) => {
                is_ordered && self.are_same(negated, left)
            }
            (Some(bound), ExprKind::Constant(Bits(bits))) => {
                bound.abs_diff(bits) <= is_ordered.into()
            }
            _ => self.are_same(other, right),
        }
    }

    /// The simpler arm goes last, if the condition has an opposite.
    pub fn exchanges_arms(&self) -> bool {
        let simplicity = |arm: ExprId| match self.unit.exprs[self.bare(arm)].kind {
            ExprKind::Constant(_) => 3,
            ExprKind::Address(it)
                if matches!(
                    self.unit.exprs[it].kind,
                    ExprKind::Global(_) | ExprKind::String(_)
                ) =>
            {
                2
            }
            ExprKind::Local(_) | ExprKind::Global(_) => u8::from(self.keeps_size(arm)),
            _ => 0,
        };
        let is_ordered_float = matches!(self.unit.exprs[self.condition].kind, ExprKind::Compare { op, .. } if op.signals());
        !is_ordered_float && simplicity(self.then) > simplicity(self.otherwise)
    }

    fn keeps_size(&self, arm: ExprId) -> bool {
        let [whole, bare] =
            [arm, self.bare(arm)].map(|it| self.unit.types.ir_type(self.unit.exprs[it].ty));
        whole == bare
    }
}
