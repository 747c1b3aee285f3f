//! Operators whose operands show that the result is not the one meant.

use super::Site;
use crate::ast::{ExprId, Form};
use crate::check::Checker;
use crate::diagnostics::{Place, Warning};
use crate::options::Standard;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Type, TypeKind};

impl Checker<'_> {
    /// Precedes the conversion of the operands.
    #[inline]
    pub fn lint_operands(&self, operator: Kind, left: ExprId, right: ExprId, site: Site) {
        if operator.is_comparison() {
            return self.lint_comparison(operator, [left, right], site);
        }
        if matches!(operator, Kind::AmpAmp | Kind::PipePipe) {
            return self.lint_logical(operator, [left, right], site);
        }
        let is_masked =
            || [left, right].iter().any(|&it| self.integer_value(it).is_some_and(|it| it >= 0));
        if !(matches!(operator, Kind::ShiftLeft | Kind::ShiftRight)
            || matches!(operator, Kind::Amp | Kind::Pipe | Kind::Caret) && is_masked())
        {
            self.lint_usual_conversions([left, right]);
        }
        if self.is_constant(right) && self.types().is_integer(self.ty(left)) {
            self.lint_constant_operand(operator, left, right, site.pos);
            (operator == Kind::Slash).then(|| self.lint_quotient_of_sizes(left, right, site.pos));
        }
    }

    fn lint_constant_operand(&self, operator: Kind, left: ExprId, right: ExprId, pos: Pos) {
        let place = || self.around(pos, left, right);
        match (operator, self.integer_value(right).filter(|_| self.usage.dormant == 0)) {
            (Kind::Slash | Kind::Percent, Some(0)) => {
                self.session.warn(Warning::DivByZero, place(), "division by zero")
            }
            (Kind::ShiftLeft | Kind::ShiftRight, Some(..0)) => self.session.warn(
                Warning::ShiftCountNegative,
                place(),
                "the shift count is negative",
            ),
            (Kind::ShiftLeft | Kind::ShiftRight, Some(count)) => {
                let ty = self.promoted_type(left);
                let bits = self.types().precision(ty.bare());
                if count >= bits.into() {
                    let message = format_args!(
                        "the shift count is {count}, but {} has only {bits} bits",
                        self.quote(ty)
                    );
                    self.session.warn(Warning::ShiftCountOverflow, place(), message);
                } else if operator == Kind::ShiftLeft
                    && self.types().is_signed(ty)
                    && !self.options.wrapv
                {
                    self.lint_shifted_constant(left, count as u32, bits, place());
                }
            }
            (Kind::Plus | Kind::Minus | Kind::Star, Some(_)) => {
                self.lint_overflow(operator, left, right, pos)
            }
            _ => {}
        }
    }

    /// A 1 may go into the sign bit, but no further.
    fn lint_shifted_constant(&self, left: ExprId, count: u32, bits: u32, place: Place) {
        let Some(value) = self.integer_value(left) else { return };
        let spares_sign = self.session.level_of(Warning::ShiftOverflow) == Some(2);
        let needed = i128::BITS - value.leading_zeros() + count + u32::from(spares_sign);
        if value < 0 && self.session.options.standard >= Standard::C99 {
            self.warn(
                Warning::ShiftNegativeValue,
                place,
                "a negative value is shifted to the left",
            );
        } else if value > 0 && needed > bits && self.session.options.standard >= Standard::C99 {
            let message = format_args!(
                "the result needs {needed} bits, but {} has only {bits}",
                self.quote(self.promoted_type(left))
            );
            self.warn(Warning::ShiftOverflow, place, message);
        }
    }

    fn lint_overflow(&self, operator: Kind, left: ExprId, right: ExprId, pos: Pos) {
        let (Some(a), Some(b)) = (self.integer_value(left), self.integer_value(right)) else {
            return;
        };
        let ty = self.types().common_real(self.promoted_type(left), self.promoted_type(right));
        let exact = match operator {
            Kind::Plus => a.checked_add(b),
            Kind::Minus => a.checked_sub(b),
            _ => a.checked_mul(b),
        };
        if let Some(exact) = exact
            .filter(|&it| self.types().is_signed(ty) && !self.options.wrapv && !self.holds(ty, it))
        {
            let (wrapped, ty) = (self.wrapped(exact.into(), ty), self.quote(ty));
            let message = format_args!("the result {exact} overflows {ty}, and becomes {wrapped}");
            self.session.warn(Warning::Overflow, self.around(pos, left, right), message);
        }
    }

    /// `sizeof a / sizeof b` is meant to count an array's elements.
    fn lint_quotient_of_sizes(&self, left: ExprId, right: ExprId, pos: Pos) {
        let (Some(whole), Some(part)) =
            (self.operand_of_sizeof(left), self.operand_of_sizeof(right))
        else {
            return;
        };
        let (types, place) = (self.types(), self.around(pos, left, right));
        let is_bare = self.extent(right).first == self.pos(right);
        match types.kind(self.ty(whole)) {
            TypeKind::Pointer(target)
                if types.are_compatible_unqualified(target, self.ty(part))
                    && !self.was_array(whole) =>
            {
                let message = format_args!(
                    "this divides the size of the pointer {}, and counts no elements",
                    self.quote_type_of(whole)
                );
                self.warn(Warning::SizeofPointerDiv, place, message);
            }
            TypeKind::Array(element, _)
                if is_bare
                    && !types.is_array(element)
                    && ![1, types.size(self.ty(part))].contains(&types.size(element)) =>
            {
                let [element, part] =
                    [element, self.ty(part)].map(|it| self.quote(it.unqualified()));
                let message = format_args!(
                    "the array's elements are {element}, but this divides by the size of {part}"
                );
                self.warn(Warning::SizeofArrayDiv, place, message);
            }
            _ => {}
        }
    }

    #[inline]
    pub fn lint_precedence(&self, outer: Kind, operands: [ExprId; 2], pos: Pos) {
        for (operand, inner) in
            operands.into_iter().filter_map(|it| Some((it, self.operator_of(it)?)))
        {
            let is_sum = matches!(inner, Kind::Plus | Kind::Minus);
            let surprises = match outer {
                Kind::Amp | Kind::Pipe | Kind::Caret => {
                    inner.is_comparison()
                        || is_sum
                        || inner != outer && matches!(inner, Kind::Amp | Kind::Caret)
                }
                Kind::ShiftLeft | Kind::ShiftRight => is_sum,
                Kind::PipePipe => inner == Kind::AmpAmp,
                _ => outer.is_comparison() && inner.is_comparison(),
            };
            if surprises {
                return self.report_precedence(inner, outer, operand, pos);
            }
        }
        let [left, right] = operands;
        if matches!(outer, Kind::Amp | Kind::Pipe)
            && self.unit.exprs[left].phrase.form == Form::Negation
            && !self.is_constant(left)
            && self.types().is_integer(self.ty(right))
            && self.bounds_of(right).most > 1
        {
            self.report_precedence(Kind::Bang, outer, left, pos);
        }
    }

    fn report_precedence(&self, inner: Kind, outer: Kind, operand: ExprId, pos: Pos) {
        let place = Place { subject: pos.into(), operands: [Some(self.extent(operand)), None] };
        let [inner, outer] = [inner, outer].map(Kind::spelling);
        let message = format_args!(
            "'{inner}' is applied first, and '{outer}' to its result; add parentheses"
        );
        self.warn(Warning::Parentheses, place, message);
    }

    /// `~`, `++` or `--`.
    pub fn lint_boolean_operand(&self, operator: Kind, operand: ExprId, pos: Pos) {
        if self.is_boolean(operand) && self.types().is_integer(self.ty(operand)) {
            let hint = if operator == Kind::Tilde { "; did you mean '!'?" } else { "" };
            let message =
                format_args!("'{}' is applied to a truth value{hint}", operator.spelling());
            self.warn(Warning::BoolOperation, self.around(pos, operand, operand), message);
        }
    }

    pub(in crate::check) fn lint_subscript(&self, index: ExprId) {
        if self.ty(index).is(Type::CHAR) && !self.is_constant(index) {
            self.warn(
                Warning::CharSubscripts,
                self.extent(index),
                "the subscript is a 'char', which may be negative",
            );
        }
    }
}
