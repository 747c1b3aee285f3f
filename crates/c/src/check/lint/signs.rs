//! `-Wsign-compare`: operands that may be negative, and that become unsigned.

use keel_ir::Op;

use crate::ast::{ExprId, ExprKind};
use crate::builtins::{self, Builtin};
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Type, TypeKind};

/// An expression that is deeper than this is taken not to be negative.
const SEARCH_DEPTH: u32 = 8;

impl Checker<'_> {
    /// The arms of a `?:`, which become `common`.
    pub(in crate::check) fn lint_arms(&self, arms: [ExprId; 2], common: Type) {
        let types = self.types();
        for arm in arms {
            let is_plain = |it: ExprId| types.kind(self.ty(it)) == TypeKind::Integer;
            if self.watches(Warning::SignCompare)
                && arms.into_iter().all(is_plain)
                && !types.is_signed(common)
                && self.may_be_negative(arm, SEARCH_DEPTH)
            {
                let message = format_args!(
                    "this arm may be negative, but the other makes it {}",
                    self.quote(common)
                );
                self.warn(Warning::SignCompare, self.extent(arm), message);
            }
        }
    }

    pub(super) fn lint_signs(&self, operator: Kind, left: ExprId, right: ExprId, pos: Pos) {
        if !self.watches(Warning::SignCompare) {
            return;
        }
        let (types, [a, b]) = (self.types(), [left, right].map(|it| self.promoted_type(it)));
        let (signed, unsigned) = if types.is_signed(a) { (left, right) } else { (right, left) };
        let common = types.common_real(a, b);
        let is_enum = |it: ExprId| matches!(types.kind(self.ty(it)), TypeKind::Enum(_));
        if types.is_signed(common)
            || is_enum(left)
            || is_enum(right)
            || !self.may_be_negative(signed, SEARCH_DEPTH)
        {
            return;
        }
        let is_equality = matches!(operator, Kind::EqualEqual | Kind::BangEqual);
        let value = self
            .integer_value(unsigned)
            .or_else(|| self.integer_value(self.value_if_const(unsigned)?));
        let is_small =
            value.is_some_and(|it| self.holds(Type::integer(types.size(common), true), it));
        let is_widened = types.size(self.ty(self.without_conversions(unsigned)))
            < types.size(common)
            && !self.may_be_negative(self.without_conversions(unsigned), SEARCH_DEPTH);
        if !(is_equality && (is_small || is_widened)) {
            let [a, b] = [left, right].map(|it| self.quote(self.ty(it).unqualified()));
            let message = format_args!("comparison of integers of different signs: {a} and {b}");
            self.session.warn(Warning::SignCompare, self.around(pos, left, right), message);
        }
    }

    pub(super) fn may_be_negative(&self, expr: ExprId, depth: u32) -> bool {
        use ExprKind::*;
        let may = |operand| depth > 0 && self.may_be_negative(operand, depth - 1);
        let size = |it| self.types().size(self.ty(it));
        self.types().is_signed(self.ty(expr))
            && match self.kind(expr) {
                Constant(_) => self.integer_value(expr) < Some(0),
                Local(_) | Global(_) => self
                    .value_if_const(expr)
                    .is_none_or(|it| self.unit.constant(it).is_none() || may(it)),
                Compare { .. } | Not(_) | And(..) | Or(..) | Primitive(..) | Bound(_) => false,
                Convert(operand) => {
                    let is_narrower =
                        size(operand) < size(expr) || self.bit_field_width(operand).is_some();
                    may(operand) || !is_narrower && !self.types().is_signed(self.ty(operand))
                }
                Call(callee, _) => !self.counts_bits(callee),
                Unary(op, ..) => matches!(op, Op::Neg | Op::Not),
                Binary(Op::Mul, _, a, b) if self.are_same(a, b) => false,
                Binary(Op::Sub, _, a, b) if self.is_boolean(b) => self.integer_value(a) < Some(1),
                Binary(Op::And, _, a, b) => may(a) && may(b),
                Binary(Op::AShr | Op::SRem | Op::Shl, _, a, _) => may(a),
                Binary(op, _, a, b) => op == Op::Sub || may(a) || may(b),
                Conditional(test, then, otherwise) => [(then, true), (otherwise, false)]
                    .into_iter()
                    .any(|(arm, truth)| may(arm) && !self.is_guarded(arm, test, truth, may)),
                Comma(_, value) | Assign(_, value) | Let(_, value) | Statements(_, Some(value)) => {
                    may(value)
                }
                _ => true,
            }
    }

    /// Whether `value` is not negative where `test` has this truth, as in `abs` and `max`.
    fn is_guarded(
        &self,
        value: ExprId,
        test: ExprId,
        truth: bool,
        may_be_negative: impl Fn(ExprId) -> bool,
    ) -> bool {
        let ExprKind::Compare { op: Op::SLt | Op::SLe, swapped, left, right } = self.kind(test)
        else {
            return false;
        };
        let (lower, upper) = if swapped == truth { (right, left) } else { (left, right) };
        let are_same =
            |a, b| self.are_same(self.without_conversions(a), self.without_conversions(b));
        match self.kind(self.without_conversions(value)) {
            ExprKind::Unary(Op::Neg, _, negated) => {
                are_same(negated, lower) && self.integer_value(upper).is_some_and(|it| it <= 0)
            }
            _ => are_same(value, upper) && !may_be_negative(lower),
        }
    }

    /// Whether it is the C library's twin of a built-in that counts bits, as `ffs` is.
    pub(super) fn counts_bits(&self, callee: ExprId) -> bool {
        let ExprKind::Global(id) = self.kind(callee) else { return false };
        let twin = [b"__builtin_", self.session.bytes(self.unit.globals[id].name)].concat();
        matches!(builtins::find(&twin), Some(Builtin::Bits(..)))
    }
}
