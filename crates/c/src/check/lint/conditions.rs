//! Values that are tested for their truth, and the operators that join such tests.

use keel_ir::Op;

use super::Site;
use super::bounds::Bounds;
use crate::ast::{ExprId, ExprKind, StmtId};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::diagnostics::{Extent, Warning};
use crate::source::Pos;
use crate::token::Kind;

/// A condition is held against this many before it in its chain of `else if`s.
const MOST_ARMS_COMPARED: usize = 100;

/// A comparison with a constant: it holds for these values, or for all others.
struct Test {
    subject: ExprId,
    values: Bounds,
    is_inside: bool,
}

impl Checker<'_> {
    /// Precedes the conversion of an operand that is compared with zero.
    pub fn lint_condition(&self, expr: ExprId, site: Site) {
        if self.types().is_float(self.ty(expr)) && !self.is_constant(expr) {
            self.warn(
                Warning::FloatEqual,
                self.extent(expr),
                "a floating-point number is compared exactly with zero",
            );
        }
        let report = |message| self.warn(Warning::IntInBoolContext, self.extent(expr), message);
        match self.kind(expr) {
            ExprKind::Assign(target, value) if self.operator_of(expr) == Some(Kind::Assign) => {
                let message = "the condition is an assignment; did you mean '=='? If not, put it in parentheses";
                self.warn(
                    Warning::Parentheses,
                    self.around(self.pos(expr), target, value),
                    message,
                );
            }
            ExprKind::Binary(Op::Mul | Op::FMul, ..) if self.is_written_with(expr, b"*") => {
                report("a product is used as a truth value; did you mean '&&'?")
            }
            ExprKind::Binary(Op::Shl, ..)
                if self.types().is_signed(self.ty(expr)) && self.is_written_with(expr, b"<<") =>
            {
                report("a shift is used as a truth value; did you mean '<'?")
            }
            ExprKind::Conditional(_, then, otherwise)
                if !site.is_in_macro && self.is_written_with(expr, b"?") =>
            {
                let is_odd = |it| self.integer_value(it).is_some_and(|it| !Bounds::TRUTH.has(it));
                if !self.pos(expr).is_expanded()
                    && self.is_constant(then)
                    && self.is_constant(otherwise)
                    && (is_odd(then) || is_odd(otherwise))
                {
                    report(
                        "a choice between numbers is used as a truth value; are parentheses missing?",
                    )
                }
            }
            _ if !site.is_in_macro => self.lint_tested_address(expr),
            _ => {}
        }
    }

    /// The checker makes such nodes for built-in functions too.
    fn is_written_with(&self, expr: ExprId, operator: &[u8]) -> bool {
        let sources = self.session.sources.borrow();
        sources.rest(sources.spelling(self.pos(expr))).starts_with(operator)
    }

    /// `pointer` is compared with null.
    pub(super) fn lint_tested_address(&self, pointer: ExprId) {
        let object = match self.kind(pointer) {
            ExprKind::Address(object) => object,
            _ if self.types().is_array(self.ty(pointer))
                || self.types().is_function(self.ty(pointer)) =>
            {
                pointer
            }
            _ => return,
        };
        let name = match (self.kind(object), self.kind(self.whole_of(object))) {
            (_, ExprKind::Local(id)) => self.unit.locals[id].name,
            (_, ExprKind::Global(id)) => {
                let global = &self.unit.globals[id];
                if global.attributes.has(Marks::WEAK | Marks::WEAK_REFERENCE)
                    || !self.symbol_pragmas.is_empty()
                {
                    return;
                }
                global.name
            }
            (ExprKind::Member(_, field), _) => self.types().fields[field].name,
            _ => return,
        };
        if !self.pos(pointer).is_expanded() && self.watches(Warning::Address) {
            let message =
                format_args!("the address of '{}' is never null", self.session.text(name));
            self.warn(Warning::Address, self.extent(pointer), message);
        }
    }

    /// `&&` or `||`.
    pub(super) fn lint_logical(&self, operator: Kind, [left, right]: [ExprId; 2], site: Site) {
        [left, right].into_iter().for_each(|it| self.lint_condition(it, site));
        if site.is_in_macro || !self.watches(Warning::LogicalOp) || self.is_constant(left) {
            return;
        }
        let (is_and, place) = (operator == Kind::AmpAmp, self.around(site.pos, left, right));
        let report = |problem| {
            self.warn(
                Warning::LogicalOp,
                place,
                format_args!("the operands of '{}' {problem}", operator.spelling()),
            )
        };
        if let Some(constant) = self.integer_value(right) {
            if !Bounds::TRUTH.has(constant)
                && !self.is_boolean(left)
                && self.types().is_integer(self.ty(left))
            {
                report("are a number and a constant; did you mean the bitwise operator?");
            }
        } else if self.may_have_effect(left)
            || self.mentions_macro(left)
            || self.mentions_macro(right)
        {
        } else if self.are_same(left, right) {
            report("are the same");
        } else if let (Some(a), Some(b)) = (self.test_of(left), self.test_of(right))
            && self.are_same(a.subject, b.subject)
        {
            // `a || b` is always true if `!a && !b` is never.
            let never_both = match (a.is_inside == is_and, b.is_inside == is_and) {
                (true, true) => a.values.overlap(b.values).is_none(),
                (true, false) => b.values.covers(a.values),
                (false, true) => a.values.covers(b.values),
                (false, false) => {
                    a.values.overlap(b.values).is_some()
                        && a.values.hull(b.values) == self.bounds_of_type(self.ty(a.subject))
                }
            };
            never_both.then(|| {
                report(if is_and { "are never both true" } else { "are never both false" })
            });
        }
    }

    fn mentions_macro(&self, expr: ExprId) -> bool {
        let extent = self.extent(expr);
        [extent.first, extent.last, self.pos(expr)].into_iter().any(Pos::is_expanded)
    }

    fn test_of(&self, expr: ExprId) -> Option<Test> {
        let ExprKind::Compare { op, swapped, left: subject, right } = self.kind(expr) else {
            return None;
        };
        let (constant, all) = (self.integer_value(right)?, self.bounds_of_type(self.ty(subject)));
        let (up_to, from) = (Bounds { most: constant, ..all }, Bounds { least: constant, ..all });
        let (values, is_inside) = match op {
            Op::Eq | Op::Ne => (Bounds::exactly(constant), op == Op::Eq),
            Op::SLe | Op::ULe => (if swapped { from } else { up_to }, true),
            _ => (if swapped { up_to } else { from }, false),
        };
        Some(Test { subject, values, is_inside })
    }

    /// `earlier` are the arms before it in a chain of `else if`s.
    pub fn lint_repeated_condition(&self, condition: ExprId, earlier: &[(Pos, ExprId, StmtId)]) {
        if !self.wants(Warning::DuplicatedCond)
            || self.is_constant(condition)
            || self.may_have_effect(condition)
        {
            return;
        }
        let conditions = earlier.iter().rev().take(MOST_ARMS_COMPARED).map(|&(_, it, _)| it);
        if let Some(same) = conditions
            .take_while(|&it| !self.may_have_effect(it))
            .find(|&it| self.are_same(it, condition))
        {
            self.warn(
                Warning::DuplicatedCond,
                self.extent(condition),
                "this condition has already been tested",
            );
            self.session.note(self.extent(same), "it is tested here");
        }
    }

    /// The text of each arm of an `if` or a `?:`, up to the start of its last token.
    pub fn lint_repeated_arm(&self, arms: [Extent; 2], pos: Pos) {
        if !self.wants(Warning::DuplicatedBranches) || pos.is_expanded() {
            return;
        }
        let sources = self.session.sources.borrow();
        let words = |arm: Extent| {
            let last = sources.rest(sources.root(arm.last));
            let last = &last[..crate::preprocess::token_length(last, self.session.options)];
            let text = sources
                .text_between(arm.first, arm.last)
                .filter(|_| !arm.first.is_expanded() && !arm.last.is_expanded())?;
            Some(text.split(u8::is_ascii_whitespace).filter(|it| !it.is_empty()).chain([last]))
        };
        if let [Some(then), Some(otherwise)] = arms.map(words)
            && then.clone().eq(otherwise)
            && then.flatten().any(u8::is_ascii_alphanumeric)
        {
            self.warn(Warning::DuplicatedBranches, pos, "both branches are the same");
        }
    }
}
