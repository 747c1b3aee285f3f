//! Values that an expression has whatever its variables hold. gcc sees them even without
//! optimization, and programs call functions that do not exist where such a condition is false.
//!
//! ```text
//! flags & 0    =>    0            (unsigned)n < 0    =>    0            &left == &right    =>    0
//! ```
//!
//! Such an expression is no constant, and may still have effects.

use keel_ir::{Op, fold};

use crate::ast::{Address, Base, ExprId, ExprKind, Linkage, Primitive};
use crate::attributes::Marks;
use crate::builder::TreeBuilder;
use crate::types::Type;

/// The value is asked of nearly every condition, and so gets the shorter search.
const VALUE_DEPTH: u32 = 4;
const TRUTH_DEPTH: u32 = 32;

impl TreeBuilder<'_> {
    /// The same condition, followed by its truth if that is evident.
    #[inline]
    pub fn with_evident_truth(&mut self, condition: ExprId) -> ExprId {
        let truth = match self.kind(condition) {
            ExprKind::Address(_) if self.in_function => {
                self.is_own_address(condition).then_some(true)
            }
            ExprKind::Binary(..) | ExprKind::Compare { .. } => {
                self.evident_value(condition).map(|bits| bits != 0)
            }
            _ => None,
        };
        let Some(truth) = truth else { return condition };
        let truth = self.integer(Type::INT, truth.into(), self.pos(condition));
        let both = self.sequence(condition, truth);
        self.in_place_of(condition, both)
    }

    /// The bits of an integer.
    pub fn evident_value(&self, expr: ExprId) -> Option<u128> {
        self.evident_within(expr, VALUE_DEPTH)
    }

    /// That of a condition, such as `!"reason"` or `likely(1)`.
    pub fn evident_truth(&self, expr: ExprId) -> Option<bool> {
        self.truth_within(expr, TRUTH_DEPTH)
    }

    fn truth_within(&self, expr: ExprId, depth: u32) -> Option<bool> {
        let truth = |operand| self.truth_within(operand, depth.checked_sub(1)?);
        match self.kind(expr) {
            ExprKind::Address(object) if matches!(self.kind(object), ExprKind::String(_)) => {
                Some(true)
            }
            ExprKind::Comma(_, operand) => truth(operand),
            ExprKind::Convert(operand) if self.keeps_truth(self.ty(operand), self.ty(expr)) => {
                truth(operand)
            }
            ExprKind::Primitive(Primitive::Expect(_), arguments) => {
                truth(self.unit.expr_lists[arguments][0])
            }
            _ => self.known_truth(expr).or_else(|| {
                let is_integer = self.types().is_integer(self.ty(expr));
                self.evident_within(expr, depth).filter(|_| is_integer).map(|bits| bits != 0)
            }),
        }
    }

    /// Whether a conversion gives zero for zero, and for nothing else.
    fn keeps_truth(&self, from: Type, to: Type) -> bool {
        let types = self.types();
        let width = |ty| match types.is_pointer(ty) {
            true => Some(types.ir_type(ty).bits()),
            false => types.is_integer(ty).then(|| types.precision(ty)),
        };
        to.is(Type::BOOL) || width(from).is_some_and(|it| Some(it) <= width(to))
    }

    fn evident_within(&self, expr: ExprId, depth: u32) -> Option<u128> {
        let value = |operand| self.evident_within(operand, depth.checked_sub(1)?);
        let truth = |operand| self.truth_within(operand, depth.checked_sub(1)?);
        match self.kind(expr) {
            kind @ (ExprKind::And(left, right) | ExprKind::Or(left, right)) => {
                let (deciding, both) = (matches!(kind, ExprKind::Or(..)), [left, right].map(truth));
                let is_decided = both.contains(&Some(deciding));
                if is_decided { Some(deciding) } else { both[0].and(both[1]) }.map(u128::from)
            }
            ExprKind::Not(operand) => truth(operand).map(|holds| (!holds).into()),
            ExprKind::Conditional(condition, then, otherwise) => {
                value(if truth(condition)? { then } else { otherwise })
            }
            ExprKind::Constant(bits) if self.ty(expr).soft_format().is_none() => Some(bits.0),
            ExprKind::Convert(operand) if self.types().is_integer(self.ty(expr)) => {
                value(operand).filter(|&bits| bits == 0)
            }
            ExprKind::Binary(Op::And | Op::Mul, _, left, right) => {
                (value(right) == Some(0) || value(left) == Some(0)).then_some(0)
            }
            ExprKind::Compare { op, swapped, left, right } if !op.is_float_comparison() => {
                let [a, b] = if swapped { [right, left] } else { [left, right] };
                match (op, value(a), value(b)) {
                    (_, Some(x), Some(y)) => fold::binary(op, self.ir_type(a), x, y),
                    (Op::ULt, _, Some(0)) => Some(0),
                    (Op::ULe, Some(0), _) => Some(1),
                    (Op::Eq | Op::Ne, ..) if self.are_different_addresses(a, b) => {
                        Some((op == Op::Ne).into())
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    fn are_different_addresses(&self, left: ExprId, right: ExprId) -> bool {
        let is_null = |expr| self.unit.constant(expr) == Some(0);
        if !self.types().is_pointer(self.ty(left)) {
            return false;
        }
        match (self.is_own_address(left), self.is_own_address(right)) {
            (true, true) => {
                [left, right].iter().all(|&it| self.is_start_of_own_object(it))
                    && self.static_address(left) != self.static_address(right)
            }
            (is_left_own, is_right_own) => {
                is_left_own && is_null(right) || is_right_own && is_null(left)
            }
        }
    }

    /// Whether it is that of something static. A later pragma may yet make any other name weak.
    fn is_own_address(&self, expr: ExprId) -> bool {
        let Some(Address { base: Base::Global(id), addend: 0 }) = self.static_address(expr) else {
            return false;
        };
        let global = &self.unit.globals[id];
        global.linkage != Linkage::External
            && !global.attributes.has(Marks::WEAK | Marks::WEAK_REFERENCE)
    }
}
