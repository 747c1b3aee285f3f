//! Conditions, which split a state in two and tell each half something.

use keel_ir::Op;

use super::Flow;
use super::state::{Decision, Object, Pointer, State, Value};
use crate::ast::{ExprId, ExprKind, LocalId, Primitive};
use crate::check::lint::bounds::Bounds;
use crate::diagnostics::Warning;
use crate::mentions::{Part, mentions};
use crate::source::Pos;
use crate::types::Type;

/// The values that two operands may have if their comparison has this truth; `None` if it cannot.
fn under(op: Op, truth: bool, a: Bounds, b: Bounds) -> Option<(Bounds, Bounds)> {
    let below = |low: Bounds, high: Bounds, gap: i128| {
        let low = low.overlap(Bounds { most: high.most.checked_sub(gap)?, ..low })?;
        Some((low, high.overlap(Bounds { least: low.least.checked_add(gap)?, ..high })?))
    };
    let without = |values: Bounds, other: Bounds| match other.single() {
        Some(it) if values.single() == Some(it) => None,
        Some(it) if it == values.least => Some(Bounds { least: it + 1, ..values }),
        Some(it) if it == values.most => Some(Bounds { most: it - 1, ..values }),
        _ => Some(values),
    };
    let gap = i128::from(matches!(op, Op::SLt | Op::ULt));
    match op {
        Op::Eq | Op::Ne if (op == Op::Eq) == truth => a.overlap(b).map(|both| (both, both)),
        Op::Eq | Op::Ne => without(a, b).zip(without(b, a)),
        _ if truth => below(a, b, gap),
        _ => below(b, a, 1 - gap).map(|(b, a)| (a, b)),
    }
}

impl Flow<'_, '_> {
    /// Walks both arms of a choice, and gives what those that control comes back from gave.
    pub(super) fn branch<T>(
        &mut self,
        condition: ExprId,
        mut arm: impl FnMut(&mut Self, bool) -> T,
    ) -> [Option<T>; 2] {
        let (region, jumps) = (self.state.region, self.jumps);
        let was_dead = self.state.history.may_be_dead;
        let otherwise = self.test(condition);
        let first = Some(arm(self, true)).filter(|_| self.state.is_reached);
        let after_first = std::mem::replace(&mut self.state, otherwise);
        let second = Some(arm(self, false)).filter(|_| self.state.is_reached);
        let region = if self.jumps == jumps { region } else { self.new_region() };
        self.join(&after_first, region);
        if self.jumps == jumps {
            self.state.history.may_be_dead = was_dead;
        }
        [first, second]
    }

    /// Goes on where the condition holds, and gives the state where it does not.
    pub(super) fn test(&mut self, condition: ExprId) -> State {
        let (is_reached, before) = (self.state.is_reached, self.hidden_constants);
        let split = is_reached.then(|| self.nested(|flow| flow.split(condition))).flatten();
        let mut otherwise = split.unwrap_or_else(|| self.fork());
        if self.hidden_constants != before {
            (self.state.history.may_be_dead, otherwise.history.may_be_dead) = (true, true);
        }
        otherwise
    }

    /// Whether the last test of an `else if` may be the only case that is left after the `earlier` one.
    /// The ranges of the walk decide that only for a local against a constant.
    pub(super) fn may_exhaust(&self, earlier: ExprId, last: ExprId) -> bool {
        let unit = &self.check.unit;
        if let ExprKind::Compare { left, right, .. } = self.check.kind(last)
            && self.subject(left).is_some_and(|it| self.is_plain(it))
            && self.check.is_constant(right)
        {
            return false;
        }
        let [earlier, last] = [earlier, last].map(|it| mentions(unit, [Part::Expr(it)]));
        last.keys().all(|local| earlier.contains_key(local))
    }

    fn test_for(&mut self, condition: ExprId, truth: bool) -> State {
        let otherwise = self.test(condition);
        if truth { otherwise } else { std::mem::replace(&mut self.state, otherwise) }
    }

    fn split(&mut self, condition: ExprId) -> State {
        let check = self.check;
        match check.kind(condition) {
            ExprKind::Not(operand) => self.test_for(operand, false),
            ExprKind::Primitive(Primitive::Expect(_), arguments) => {
                self.test(check.unit.expr_lists[arguments][0])
            }
            ExprKind::Convert(operand)
                if self.keeps_value(condition, operand) || check.ty(condition).is(Type::BOOL) =>
            {
                self.test(operand)
            }
            ExprKind::Comma(first, second) => {
                self.discard(first);
                self.test(second)
            }
            kind @ (ExprKind::And(left, right) | ExprKind::Or(left, right)) => {
                let is_and = matches!(kind, ExprKind::And(..));
                let (early, late) = (self.test_for(left, is_and), self.test_for(right, is_and));
                let (through, region) =
                    (std::mem::replace(&mut self.state, late), self.new_region());
                self.join(&early, region);
                if is_and { std::mem::replace(&mut self.state, through) } else { through }
            }
            ExprKind::Compare { op: op @ (Op::Eq | Op::Ne), left, right, .. }
                if check.unit.constant(right) == Some(0) =>
            {
                self.split_on_value(left, condition, op == Op::Ne)
            }
            ExprKind::Compare { op, swapped, left, right }
                if check.types().is_integer(check.ty(left)) =>
            {
                let values = [left, right].map(|it| self.bounds(it));
                let ([left, right], [a, b]) = if swapped {
                    ([right, left], [values[1], values[0]])
                } else {
                    ([left, right], values)
                };
                self.split_by(
                    condition,
                    [true, false].map(|truth| under(op, truth, a, b)),
                    |flow, (a, b)| {
                        flow.narrow(left, Value::Number(a));
                        flow.narrow(right, Value::Number(b));
                    },
                )
            }
            _ => self.split_on_value(condition, condition, true),
        }
    }

    /// The condition holds if `operand` is not zero, or unless `is_direct`, if it is.
    fn split_on_value(&mut self, operand: ExprId, condition: ExprId, is_direct: bool) -> State {
        let check = self.check;
        let mut outcomes = if check.types().is_integer(check.ty(operand)) {
            let values = self.bounds(operand);
            [Op::Ne, Op::Eq].map(|op| {
                under(op, true, values, Bounds::exactly(0)).map(|(it, _)| Value::Number(it))
            })
        } else {
            self.lint_tested_parameter(operand);
            match self.value(operand) {
                Value::Pointer(pointer) => [
                    Some(Value::Pointer(Pointer { is_non_null: true, ..pointer })),
                    (!pointer.is_non_null).then_some(Value::ZERO),
                ],
                Value::ZERO => [None, Some(Value::ZERO)],
                _ => [true, false].map(|truth| {
                    (check.known_truth(operand) != Some(!truth)).then_some(Value::Unknown)
                }),
            }
        };
        if !is_direct {
            outcomes.reverse();
        }
        let mut otherwise =
            self.split_by(condition, outcomes, |flow, value| flow.narrow(operand, value));
        if self.is_setjmp(operand) {
            self.part_returns(&mut otherwise, is_direct);
        }
        otherwise
    }

    /// `outcomes` tell what follows if the condition is true, and if it is false, where it can be.
    fn split_by<T>(
        &mut self,
        condition: ExprId,
        outcomes: [Option<T>; 2],
        learn: impl Fn(&mut Self, T),
    ) -> State {
        let is_open = outcomes.iter().all(Option::is_some);
        let mut other = self.fork();
        for (outcome, truth) in outcomes.into_iter().zip([true, false]) {
            match outcome {
                Some(known) if is_open => {
                    self.decide(Decision::Condition(condition, truth));
                    learn(self, known);
                }
                Some(_) => {}
                None => self.state.is_reached = false,
            }
            std::mem::swap(&mut self.state, &mut other);
        }
        other
    }

    /// Evaluates an integer.
    fn bounds(&mut self, expr: ExprId) -> Bounds {
        self.value(expr).number().unwrap_or_else(|| self.check.bounds_of_type(self.check.ty(expr)))
    }

    fn keeps_value(&self, conversion: ExprId, operand: ExprId) -> bool {
        let (types, [to, from]) =
            (self.check.types(), [conversion, operand].map(|it| self.check.ty(it)));
        let holds_all = || self.check.bounds_of_type(to).covers(self.check.bounds_of_type(from));
        types.is_pointer(to) && types.is_pointer(from)
            || types.is_integer(to) && types.is_integer(from) && holds_all()
    }

    /// The local whose value an expression has.
    pub(super) fn subject(&self, mut expr: ExprId) -> Option<LocalId> {
        loop {
            expr = match self.check.kind(expr) {
                ExprKind::Local(local) => return Some(local),
                ExprKind::Convert(operand) if self.keeps_value(expr, operand) => operand,
                ExprKind::Assign(target, _) => target,
                _ => return None,
            };
        }
    }

    /// An expression that has just been evaluated turns out to have this value.
    pub(super) fn narrow(&mut self, expr: ExprId, value: Value) {
        let Some(local) = self.subject(expr).filter(|_| value != Value::Unknown) else { return };
        let known = self.facts[self.fact_id(local)].value;
        if let Value::Pointer(Pointer { object: Object::Heap(call), .. }) = known {
            let old = if value == Value::ZERO { Value::Unknown } else { Value::Released(call) };
            self.replace_all(|it| it == Value::Replaced(call), old);
        }
        if matches!(known, Value::Unknown | Value::Number(_) | Value::Pointer(_))
            && !self.is_faulty(known)
        {
            self.assign(local, value);
        }
    }

    /// The value of a constant or a local, without evaluating it.
    pub(super) fn foreseen(&self, expr: ExprId) -> Option<Bounds> {
        match self.check.integer_value(expr) {
            Some(value) => Some(Bounds::exactly(value)),
            None if matches!(
                self.check.kind(self.check.without_conversions(expr)),
                ExprKind::Local(_)
            ) =>
            {
                self.facts[self.fact_id(self.subject(expr)?)].value.number()
            }
            None => None,
        }
    }

    pub(super) fn foreseen_truth(&self, condition: ExprId) -> Option<bool> {
        let (op, a, b) = match self.check.kind(condition) {
            ExprKind::Compare { op, swapped, left, right } => {
                let (a, b) = (self.foreseen(left)?, self.foreseen(right)?);
                if swapped { (op, b, a) } else { (op, a, b) }
            }
            _ => (Op::Ne, self.foreseen(condition)?, Bounds::exactly(0)),
        };
        [true, false].into_iter().find(|&truth| under(op, !truth, a, b).is_none())
    }

    /// `pointer` is compared with null.
    pub(super) fn lint_tested_parameter(&self, pointer: ExprId) {
        let (unit, non_null) =
            (&self.check.unit, self.check.unit.globals[self.id].attributes.contract.non_null);
        let is_in_assertion = || {
            let session = self.check.session;
            let written = session.sources.borrow().spelling(self.choice);
            self.choice != Pos::default() && session.is_in_system_header(written)
        };
        if !non_null.is_empty()
            && !is_in_assertion()
            && let Some(local) =
                self.subject(pointer).filter(|&it| self.is_plain(it) && !unit.locals[it].assigned)
            && self.check.types().is_pointer(unit.locals[local].ty)
            && self
                .function
                .parameters
                .iter()
                .position(|it| it.local == local)
                .is_some_and(|it| non_null.contains(it))
        {
            let message = format_args!(
                "'{}' is declared 'nonnull', but is compared with null",
                self.check.session.text(unit.locals[local].name)
            );
            self.report(Warning::NonnullCompare, self.check.extent(pointer), message);
        }
    }
}
