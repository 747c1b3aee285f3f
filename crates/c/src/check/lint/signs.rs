//! `-Wsign-compare`: operands that may be negative, and that become unsigned.

use crate::ast::ExprId;
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    /// The arms of a `?:`, which become `common`.
    pub(in crate::check) fn lint_arms(&self, arms: [ExprId; 2], common: Type) {
        let types = self.types();
        for arm in arms {
            let is_plain = |it: ExprId| types.kind(self.ty(it)) == TypeKind::Integer;
            if self.watches(Warning::SignCompare)
                && arms.into_iter().all(is_plain)
                && !types.is_signed(common)
                && self.may_be_negative(arm)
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
            || !self.may_be_negative(signed)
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
            && !self.may_be_negative(self.without_conversions(unsigned));
        if !(is_equality && (is_small || is_widened)) {
            let [a, b] = [left, right].map(|it| self.quote(self.ty(it).unqualified()));
            let message = format_args!("comparison of integers of different signs: {a} and {b}");
            self.session.warn(Warning::SignCompare, self.around(pos, left, right), message);
        }
    }

    fn may_be_negative(&self, expr: ExprId) -> bool {
        let (types, ty) = (self.types(), self.ty(expr));
        types.is_signed(ty)
            && (!types.is_integer(ty) || self.examined_bounds(expr).is_some_and(|it| it.least < 0))
    }
}
