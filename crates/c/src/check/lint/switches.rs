//! Switches that miss a case, or have one that cannot be taken.

use super::bounds::Bounds;
use crate::ast::{Case, StmtId, StmtKind, Switch};
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::{Type, TypeKind};

/// A message names this many of the enumerators that a switch leaves out.
const NAMES_SHOWN: usize = 3;

impl Case {
    pub(super) fn values(&self) -> Bounds {
        Bounds { least: self.low as i128, most: self.high as i128 }
    }
}

impl Checker<'_> {
    pub(in crate::check) fn lint_switch(&self, switch: &Switch, body: StmtId, pos: Pos) {
        if self.session.is_invalid() {
            return;
        }
        if switch.default.is_none() && self.wants(Warning::SwitchDefault) {
            self.session.warn_in_hindsight(
                Warning::SwitchDefault,
                pos,
                "the switch has no default",
            );
        }
        self.lint_missing_cases(switch, pos);
        self.lint_foreign_cases(switch, pos);
        self.lint_start_of_switch(body);
    }

    fn lint_foreign_cases(&self, switch: &Switch, pos: Pos) {
        let report = |warning, case: &Case, problem| {
            let message = format_args!(
                "the case {} is {problem} {}",
                case.values().least,
                self.quote(switch.written_type.unqualified())
            );
            self.session.warn_in_hindsight(warning, self.unit.labels[case.label].pos, message);
        };
        let outside = |values: Bounds| {
            switch.cases.iter().filter(move |it| values.overlap(it.values()).is_none())
        };
        match self.types().kind(switch.written_type) {
            TypeKind::Enum(id)
                if self.wants(Warning::Switch) && !self.is_constant(switch.value) =>
            {
                let mut values: Vec<_> =
                    self.types().enums[id].values.iter().map(|&(_, value)| value).collect();
                values.sort_unstable();
                let foreign = switch
                    .cases
                    .iter()
                    .filter(|it| values.binary_search(&it.values().least).is_err());
                foreign.for_each(|case| report(Warning::Switch, case, "no enumerator of"));
            }
            TypeKind::Integer if switch.written_type.is(Type::BOOL) => {
                let has_three_ways = outside(Bounds::TRUTH).next().is_some()
                    || switch.cases.len() > 1 && switch.default.is_some();
                let message = "the switch is on a truth value, but has more than two ways";
                has_three_ways
                    .then(|| self.session.warn_in_hindsight(Warning::SwitchBool, pos, message));
            }
            TypeKind::Integer
                if self.types().size(switch.written_type) < self.types().size(Type::INT) =>
            {
                outside(self.bounds_of_type(switch.written_type)).for_each(|case| {
                    report(Warning::SwitchOutsideRange, case, "outside the range of")
                });
            }
            _ => {}
        }
    }

    /// Nothing leads to what stands before the first label.
    fn lint_start_of_switch(&self, body: StmtId) {
        let StmtKind::Block(list) = self.unit.stmts[body].kind else { return };
        let mut statements = self.unit.stmt_lists[list].iter().map(|&it| self.unit.stmts[it]);
        let first = statements
            .find(|it| !matches!(it.kind, StmtKind::Declare(_, None) | StmtKind::DeclareStatic(_)));
        let Some(first) = first else { return };
        let does_work = match first.kind {
            StmtKind::Expr(expr) => self.may_have_effect(expr),
            kind => matches!(kind, StmtKind::Declare(..) | StmtKind::Return(_)),
        };
        if does_work {
            self.session.warn_in_hindsight(
                Warning::SwitchUnreachable,
                first.pos,
                "this comes before the first case, and never runs",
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

    fn lint_missing_cases(&self, switch: &Switch, pos: Pos) {
        let is_plain = switch.default.is_none() && self.session.wants(Warning::Switch);
        let warning = if is_plain { Warning::Switch } else { Warning::SwitchEnum };
        if !self.session.wants(warning) || self.unit.constant(switch.value).is_some() {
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
}
