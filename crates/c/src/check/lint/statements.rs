//! Statements that do nothing, drop what matters, skip an initializer, or return what is about to vanish.

use keel_ir::Op;

use crate::ast::{ExprId, ExprKind, Form, LocalId};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Qualifiers, Type};

impl Checker<'_> {
    /// An expression whose value goes unused.
    pub fn lint_discarded(&mut self, expr: ExprId) {
        self.note_statement(expr);
        let phrase = self.unit.exprs[expr].phrase;
        if let ExprKind::Call(callee, _) = self.kind(expr)
            && let ExprKind::Global(id) = self.kind(callee)
            && self.unit.globals[id].attributes.has(Marks::RESULT_MATTERS)
            && !self.unit.globals[id].attributes.has(Marks::NO_RETURN)
            && !self.ty(expr).is(Type::VOID)
        {
            return self.note_dropped_result(expr, id);
        }
        if !self.watches(Warning::UnusedValue)
            || self.pos(expr).is_expanded()
            || phrase.extent.first.is_expanded()
        {
            return;
        }
        let is_name = phrase.extent.first == phrase.extent.last;
        let is_idle = self.unit.constant(expr).is_none()
            && !self.ty(expr).is(Type::VOID)
            && !self.may_have_effect(expr);
        let is_plain = matches!(
            self.kind(expr),
            ExprKind::Member(..) | ExprKind::Element(..) | ExprKind::Deref(_) | ExprKind::Not(_)
        );
        if let ExprKind::Deref(pointer) = self.kind(expr)
            && matches!(self.kind(pointer), ExprKind::Update { .. })
            && !self.ty(expr).has(Qualifiers::VOLATILE)
        {
            self.warn(
                Warning::UnusedValue,
                phrase.extent,
                "the pointer is changed, and what it points to is not used",
            );
        } else if !is_idle
            && matches!(self.kind(expr), ExprKind::Binary(..) | ExprKind::Compare { .. })
            && phrase.form != Form::Other
        {
            self.warn(
                Warning::UnusedValue,
                phrase.extent,
                "the result of this operator is not used",
            );
        } else if is_idle && (is_name || is_plain || phrase.form != Form::Other) {
            let hint = if phrase.form == Form::Operator(Kind::EqualEqual) {
                "; did you mean '='?"
            } else {
                ""
            };
            self.session.warn(
                Warning::UnusedValue,
                phrase.extent,
                format_args!("the statement has no effect{hint}"),
            );
        }
    }

    /// The first or the last clause of a `for`.
    pub fn lint_step(&mut self, expr: ExprId) {
        self.lint_sequence(expr);
        self.lint_discarded(expr);
    }

    /// The jump at `from`, or to the case there, enters the scope of `local`, which has an initializer.
    pub(in crate::check) fn lint_skipped_initializer(&self, local: LocalId, from: Pos) {
        let local = &self.unit.locals[local];
        let message =
            format_args!("the jump skips the initializer of '{}'", self.session.text(local.name));
        self.session.warn_in_hindsight(Warning::JumpMissesInit, from, message);
        self.session.note(local.pos, "it is declared here");
    }

    pub(in crate::check) fn lint_returned(&self, value: ExprId) {
        if let Some(id) =
            self.addressed_local(value).filter(|_| self.watches(Warning::ReturnLocalAddr))
        {
            let name = self.session.text(self.unit.locals[id].name);
            let message =
                format_args!("the function returns the address of its local variable '{name}'");
            self.warn(Warning::ReturnLocalAddr, self.extent(value), message);
        }
    }

    /// The local that a pointer points into, if its form shows that.
    pub(super) fn addressed_local(&self, mut pointer: ExprId) -> Option<LocalId> {
        while self.types().is_pointer(self.ty(pointer)) {
            pointer = match self.kind(pointer) {
                ExprKind::Convert(inner) | ExprKind::Binary(Op::PtrAdd, _, inner, _) => inner,
                ExprKind::Address(object) => match self.kind(self.whole_of(object)) {
                    ExprKind::Local(id) => return Some(id),
                    _ => break,
                },
                _ => break,
            };
        }
        None
    }
}
