//! Statements that do nothing, drop what matters, miss a case, or return what is about to vanish.

use keel_ir::Op;

use crate::ast::{ExprId, ExprKind, Form, Switch};
use crate::attributes::Marks;
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::names::Symbol;
use crate::source::Pos;
use crate::token::Kind;
use crate::types::{Type, TypeKind};

/// A message names this many of the enumerators that a switch leaves out.
const NAMES_SHOWN: usize = 3;

impl Checker<'_> {
    /// An expression whose value goes unused.
    pub fn lint_discarded(&mut self, expr: ExprId) {
        self.note_statement(expr);
        let phrase = self.unit.exprs[expr].phrase;
        if let ExprKind::Call(callee, _) = self.kind(expr)
            && let ExprKind::Global(id) = self.kind(callee)
            && self.unit.globals[id].attributes.has(Marks::RESULT_MATTERS)
            && !self.ty(expr).is(Type::VOID)
        {
            let message = format_args!(
                "the result of '{}' must not be ignored",
                self.session.text(self.unit.globals[id].name)
            );
            return self.session.warn(Warning::UnusedResult, phrase.extent, message);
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
        if is_idle && (is_name || matches!(phrase.form, Form::Operator(_))) {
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

    /// Those without a case, if the switch is on an enum.
    pub(super) fn unhandled_enumerators(&self, switch: &Switch) -> Option<Vec<Symbol>> {
        let TypeKind::Enum(id) = self.types().kind(switch.written_type) else { return None };
        let mut ranges: Vec<_> =
            switch.cases.iter().map(|case| (case.low as i128, case.high as i128)).collect();
        ranges.sort_unstable();
        let is_handled = |value| {
            ranges[..ranges.partition_point(|it| it.0 <= value)]
                .last()
                .is_some_and(|it| value <= it.1)
        };
        let values = self.types().enums[id].values.iter();
        Some(values.filter(|&&(_, value)| !is_handled(value)).map(|&(name, _)| name).collect())
    }

    pub(in crate::check) fn lint_switch(&self, switch: &Switch, pos: Pos) {
        let is_plain = switch.default.is_none() && self.session.wants(Warning::Switch);
        let warning = if is_plain { Warning::Switch } else { Warning::SwitchEnum };
        if !self.session.wants(warning)
            || self.session.is_invalid()
            || self.unit.constant(switch.value).is_some()
        {
            return;
        }
        let Some(missing) = self.unhandled_enumerators(switch).filter(|it| !it.is_empty()) else {
            return;
        };
        let names: Vec<_> = missing
            .iter()
            .take(NAMES_SHOWN)
            .map(|&it| format!("'{}'", self.session.text(it)))
            .collect();
        let more = Some(missing.len() - names.len())
            .filter(|&it| it > 0)
            .map(|it| format!(" and {it} more"));
        let message = format_args!(
            "the switch does not handle {}{}",
            names.join(", "),
            more.unwrap_or_default()
        );
        self.session.warn_in_hindsight(warning, pos, message);
    }

    pub(in crate::check) fn lint_returned(&self, value: ExprId) {
        let (mut inner, mut is_object) = (value, false);
        while self.types().is_pointer(self.ty(inner)) || is_object {
            inner = match self.kind(inner) {
                ExprKind::Convert(pointer) | ExprKind::Binary(Op::PtrAdd, _, pointer, _)
                    if !is_object =>
                {
                    pointer
                }
                ExprKind::Member(whole, _) | ExprKind::Element(whole, _) if is_object => whole,
                ExprKind::Address(object) => {
                    is_object = true;
                    object
                }
                ExprKind::Local(id) if is_object && self.watches(Warning::ReturnLocalAddr) => {
                    let name = self.session.text(self.unit.locals[id].name);
                    let message = format_args!(
                        "the function returns the address of its local variable '{name}'"
                    );
                    return self.session.warn(
                        Warning::ReturnLocalAddr,
                        self.extent(value),
                        message,
                    );
                }
                _ => return,
            };
        }
    }
}
