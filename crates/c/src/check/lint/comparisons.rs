//! Comparisons whose result is known beforehand, or that compare what was not meant.

use keel_ir::Op;

use super::Site;
use super::bounds::Bounds;
use crate::ast::{ExprId, ExprKind, Form};
use crate::check::Checker;
use crate::diagnostics::{Place, Warning};
use crate::mentions::subexpressions;
use crate::token::Kind;
use crate::types::Type;

/// The operator that says the same of exchanged operands.
fn mirrored(operator: Kind) -> Kind {
    match operator {
        Kind::Less => Kind::Greater,
        Kind::Greater => Kind::Less,
        Kind::LessEqual => Kind::GreaterEqual,
        Kind::GreaterEqual => Kind::LessEqual,
        _ => operator,
    }
}

/// The result of comparing with a constant, if it is the same for all values.
fn outcome(values: Bounds, operator: Kind, constant: i128) -> Option<bool> {
    let at = |value: i128| match operator {
        Kind::Less => value < constant,
        Kind::LessEqual => value <= constant,
        Kind::Greater => value > constant,
        _ => value >= constant,
    };
    match operator {
        Kind::EqualEqual | Kind::BangEqual => {
            (!values.has(constant)).then_some(operator == Kind::BangEqual)
        }
        _ => (at(values.least) == at(values.most)).then(|| at(values.least)),
    }
}

impl Checker<'_> {
    pub(super) fn lint_comparison(&self, operator: Kind, operands: [ExprId; 2], site: Site) {
        let ([left, right], types) = (operands, self.types());
        let place = self.around(site.pos, left, right);
        let is_equality = matches!(operator, Kind::EqualEqual | Kind::BangEqual);
        if operands.iter().any(|&it| types.is_float(self.ty(it))) {
            if is_equality && self.wants(Warning::FloatEqual) {
                self.warn(
                    Warning::FloatEqual,
                    place,
                    "floating-point numbers are compared exactly",
                );
            }
            self.lint_promotion(left, self.ty(right));
            return self.lint_promotion(right, self.ty(left));
        }
        if !site.is_in_macro && self.wants(Warning::TautologicalCompare) {
            self.lint_self_comparison(operator, operands, place);
        }
        if !operands.iter().all(|&it| types.is_integer(self.ty(it))) {
            return self.lint_compared_addresses(is_equality, operands, site);
        }
        self.lint_signs(operator, left, right, site.pos);
        self.lint_negated_operand(is_equality, operands, place);
        self.lint_compared_enums(operands, place);
        match operands.map(|it| self.integer_value(it)) {
            [None, Some(_)] => self.lint_comparison_with_constant(left, operator, right, site),
            [Some(_), None] => {
                self.lint_comparison_with_constant(right, mirrored(operator), left, site)
            }
            _ => {}
        }
    }

    fn lint_self_comparison(&self, operator: Kind, [left, right]: [ExprId; 2], place: Place) {
        // A macro or a constant subscript may be another in another configuration.
        let is_configured = |it: ExprId| {
            self.pos(it).is_expanded()
                || matches!(self.kind(it), ExprKind::Element(..) | ExprKind::Binary(Op::PtrAdd, ..))
        };
        if std::mem::discriminant(&self.kind(left)) == std::mem::discriminant(&self.kind(right))
            && !matches!(self.kind(left), ExprKind::Constant(_) | ExprKind::Convert(_))
            && self.types().is_scalar(self.ty(left))
            && self.are_same(left, right)
            && !self.may_have_effect(left)
            && ![left, right]
                .iter()
                .flat_map(|&it| subexpressions(&self.unit, it))
                .any(is_configured)
        {
            let truth = matches!(operator, Kind::EqualEqual | Kind::LessEqual | Kind::GreaterEqual);
            let message = format_args!("this compares a value with itself, and is always {truth}");
            self.warn(Warning::TautologicalCompare, place, message);
        }
    }

    fn lint_negated_operand(&self, is_equality: bool, [left, right]: [ExprId; 2], place: Place) {
        if self.unit.exprs[left].phrase.form == Form::Negation
            && let ExprKind::Not(negated) = self.kind(left)
            && !self.is_boolean(negated)
            && (self.is_constant(right)
                || self.bounds_of(right).most > 1
                    && !matches!(
                        self.kind(self.without_conversions(right)),
                        ExprKind::Unary(Op::Not, ..)
                    ))
            && !self.is_boolean(right)
            && !(is_equality && self.integer_value(right) == Some(0))
        {
            self.warn(
                Warning::LogicalNotParentheses,
                place,
                "the '!' applies only to the left side of the comparison",
            );
        }
    }

    fn lint_compared_enums(&self, [left, right]: [ExprId; 2], place: Place) {
        if self.wants(Warning::EnumCompare)
            && let Some(first) = self.enum_of(left)
            && let Some(second) = self.enum_of(right).filter(|it| !it.is(first))
        {
            let message =
                format_args!("this compares {} with {}", self.quote(first), self.quote(second));
            self.warn(Warning::EnumCompare, place, message);
        }
    }

    fn lint_comparison_with_constant(
        &self,
        value: ExprId,
        operator: Kind,
        bound: ExprId,
        site: Site,
    ) {
        use Warning::{BoolCompare, TautologicalCompare, TypeLimits};
        let Some(constant) = self
            .integer_value(bound)
            .filter(|_| self.session.wants_any(&[BoolCompare, TautologicalCompare, TypeLimits]))
        else {
            return;
        };
        let (types, own) = (self.types(), self.exact_type(value));
        let common = types.common_real(self.promoted_type(value), self.promoted_type(bound));
        let is_narrower = types.precision(own) < types.precision(common);
        let keeps_values = types.is_signed(common) || !types.is_signed(own) && constant >= 0;
        let by_type =
            || outcome(self.bounds_of_type(own), operator, constant).filter(|_| keeps_values);
        let is_watched = self.usage.dormant == 0
            && self.enum_of(value).is_none()
            && self.bit_field_width(value).is_none();
        let (warning, truth, reason) = if self.is_boolean(value) {
            (
                BoolCompare,
                outcome(Bounds::TRUTH, operator, constant).filter(|_| keeps_values),
                "a truth value is 0 or 1",
            )
        } else if let Some(truth) =
            self.masked_outcome(value, operator, constant).filter(|_| !site.is_in_macro)
        {
            (TautologicalCompare, Some(truth), "the mask rules that value out")
        } else if is_watched && is_narrower {
            (TypeLimits, by_type(), "of the range of the operand's type")
        } else if is_watched
            && constant == 0
            && !types.is_signed(common)
            && self.enum_of(bound).is_none()
        {
            (TypeLimits, by_type(), "an unsigned value is never negative")
        } else {
            return;
        };
        if let Some(truth) = truth {
            let message = format_args!("the comparison is always {truth}, because {reason}");
            self.warn(warning, self.around(site.pos, value, bound), message);
        }
    }

    /// `(x & 4) == 2` and `(x | 4) == 2`.
    fn masked_outcome(&self, value: ExprId, operator: Kind, constant: i128) -> Option<bool> {
        let ExprKind::Binary(op @ (Op::And | Op::Or), _, a, b) = self.kind(value) else {
            return None;
        };
        let mask = self
            .integer_value(b)
            .or(self.integer_value(a))
            .filter(|&it| it >= 0 && constant >= 0)?;
        let is_possible = constant == if op == Op::And { constant & mask } else { constant | mask };
        let is_equality = matches!(operator, Kind::EqualEqual | Kind::BangEqual);
        (is_equality && !is_possible && !self.pos(value).is_expanded())
            .then_some(operator == Kind::BangEqual)
    }

    fn lint_compared_addresses(&self, is_equality: bool, [left, right]: [ExprId; 2], site: Site) {
        let place = self.around(site.pos, left, right);
        let is_array = |it: ExprId| {
            self.types().is_array(self.ty(it)) && !matches!(self.kind(it), ExprKind::String(_))
        };
        if is_array(left) && is_array(right) {
            return self.warn(
                Warning::ArrayCompare,
                place,
                "this compares the addresses of two arrays, not their elements",
            );
        }
        for (one, other) in [(left, right), (right, left)] {
            // As in gcc, parentheses excuse a literal: a macro may compare addresses before text.
            let is_bare = self.extent(one).first == self.pos(one) && !self.pos(one).is_expanded();
            if self.unit.constant(other) != Some(0) {
                if is_bare && matches!(self.kind(one), ExprKind::String(_)) {
                    return self.warn(
                        Warning::Address,
                        place,
                        "this compares addresses, not text; use 'strcmp'",
                    );
                }
            } else if is_equality && self.is_character_constant(other) {
                let message = "this compares a pointer with a character; is a '*' missing?";
                self.warn(Warning::PointerCompare, place, message);
            } else if is_equality && !site.is_in_macro {
                self.lint_tested_address(one);
            } else if !is_equality && self.is_null_pointer(other) {
                self.warn(
                    Warning::Extra,
                    place,
                    "a pointer is ordered against null; did you mean '==' or '!='?",
                );
            }
        }
    }

    fn is_character_constant(&self, expr: ExprId) -> bool {
        let (sources, extent) = (self.session.sources.borrow(), self.extent(expr));
        self.ty(expr).is(Type::INT)
            && extent.first == extent.last
            && sources.rest(sources.spelling(extent.first)).starts_with(b"'")
    }
}
