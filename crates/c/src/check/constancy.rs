//! Tells the integer constant expressions from the other expressions that fold to a constant. Only
//! they make a null pointer constant, or an array in a block whose length is not variable.
//!
//! ```text
//! 0 && 1    0 && (1, 2)    (int)1.5        are such expressions
//! 0 && i    (1, 2)         (int)-1.5       are not
//! ```
//!
//! A constant node starts out as one. The parser reports each operator, which may take that away.

use super::Checker;
use crate::ast::{Constancy, ExprId};
use crate::options::Standard;
use crate::token::Kind;

impl Checker<'_> {
    #[inline]
    pub(super) fn is_strict_constant(&self, expr: ExprId) -> bool {
        self.unit.exprs[expr].constancy >= Constancy::Strict
    }

    /// The most that an operator can make of this operand.
    #[inline]
    fn as_operand(&self, expr: ExprId) -> Constancy {
        match self.unit.exprs[expr].constancy {
            Constancy::None => Constancy::None,
            _ if !self.types().is_integer(self.ty(expr)) => Constancy::None,
            constancy => constancy.min(Constancy::Strict),
        }
    }

    /// `is_valid` is asked only if all the operands are made of integer constants.
    #[inline]
    fn rate(&mut self, result: ExprId, operands: &[ExprId], is_valid: impl FnOnce(&Self) -> bool) {
        self.unit.exprs[result].constancy =
            if operands.iter().any(|&it| self.as_operand(it) == Constancy::None) {
                Constancy::None
            } else if self.integer_value(result).is_some() && is_valid(self) {
                Constancy::Strict
            } else {
                Constancy::Unevaluated
            };
    }

    /// For what no constant expression may hold.
    pub fn rate_as_variable(&mut self, result: ExprId) {
        self.unit.exprs[result].constancy = Constancy::None;
    }

    /// As in gcc, a call that folds to an integer counts, whatever its arguments.
    pub fn rate_call(&mut self, result: ExprId, if_folded: Constancy) {
        let is_folded = self.integer_value(result).is_some();
        self.unit.exprs[result].constancy = if is_folded { if_folded } else { Constancy::None };
    }

    pub fn rate_comma(&mut self, result: ExprId, left: ExprId, right: ExprId) {
        self.rate(result, &[left, right], |_| false);
    }

    pub fn rate_unary(&mut self, result: ExprId, operator: Kind, operand: ExprId) {
        let is_strict = self.is_strict_constant(operand);
        if operator == Kind::Bang && is_strict && self.types().is_pointer(self.ty(operand)) {
            return;
        }
        self.rate(result, &[operand], |checker| {
            let negated = checker.integer_value(operand).and_then(i128::checked_neg);
            is_strict && (operator != Kind::Minus || checker.is_exact(result, negated))
        });
    }

    #[inline]
    pub fn rate_binary(&mut self, result: ExprId, operator: Kind, left: ExprId, right: ExprId) {
        self.rate(result, &[left, right], |checker| {
            let is_decided = matches!(operator, Kind::AmpAmp | Kind::PipePipe)
                && checker.known_truth(left) == Some(operator == Kind::PipePipe);
            checker.is_strict_constant(left)
                && (is_decided
                    || checker.is_strict_constant(right)
                        && checker.is_defined(result, operator, left, right))
        });
    }

    /// `then` is the test itself in `a ?: b`.
    pub fn rate_conditional(&mut self, result: ExprId, [test, then, otherwise]: [ExprId; 3]) {
        if self.unit.exprs[test].constancy == Constancy::Inquiry {
            return self.rate_call(result, Constancy::Strict);
        }
        self.rate(result, &[test, then, otherwise], |checker| {
            let chosen = if checker.known_truth(test) == Some(true) { then } else { otherwise };
            checker.is_strict_constant(test) && checker.is_strict_constant(chosen)
        });
    }

    pub fn rate_cast(&mut self, result: ExprId, operand: ExprId) {
        let (types, from, to) = (self.types(), self.ty(operand), self.ty(result));
        let is_strict = self.is_strict_constant(operand);
        self.unit.exprs[result].constancy = match self.unit.constant(result) {
            _ if types.is_integer(to) && types.is_integer(from) => self.as_operand(operand),
            Some(_) if is_strict && types.is_integer(to) && types.is_float(from) => {
                Constancy::Strict
            }
            Some(_) if is_strict && types.is_pointer(to) => self.as_operand(operand),
            _ => Constancy::None,
        };
    }

    /// Whether C defines the result of an operator on these two integer constants.
    fn is_defined(&self, result: ExprId, operator: Kind, left: ExprId, right: ExprId) -> bool {
        let Some((a, b)) = self.integer_value(left).zip(self.integer_value(right)) else {
            return false;
        };
        let is_count = || (0..self.types().precision(self.ty(result).bare()).into()).contains(&b);
        let exact = match operator {
            Kind::Plus => a.checked_add(b),
            Kind::Minus => a.checked_sub(b),
            Kind::Star => a.checked_mul(b),
            Kind::Slash => a.checked_div(b),
            Kind::ShiftLeft | Kind::ShiftRight if !is_count() => return false,
            Kind::ShiftLeft
                if self.session.options.standard >= Standard::C99 && !self.options.wrapv =>
            {
                a.checked_shl(b as u32).filter(|shifted| a >= 0 && shifted >> b == a)
            }
            _ => return true,
        };
        self.is_exact(result, exact)
    }

    /// Whether no signed overflow has happened. `exact` is `None` if it is beyond every type.
    fn is_exact(&self, result: ExprId, exact: Option<i128>) -> bool {
        !self.types().is_signed(self.ty(result)) || self.integer_value(result) == exact
    }
}
