//! `alloca` and arrays of variable length that take too much of the stack.

use keel_ir::Op;

use super::Flow;
use super::calls::Call;
use super::state::Value;
use crate::ast::{ExprId, ExprKind, Linkage, LocalId};
use crate::check::lint::bounds::Bounds;
use crate::diagnostics::{Place, Warning};
use crate::types::{Length, Type, TypeKind};

/// The limit where no switch gives one.
const LARGEST_OBJECT: u64 = i64::MAX as u64;

/// A range that reaches this far is only that of a type, which a test that the walk does not follow may narrow.
const UNTESTED: i128 = i32::MAX as i128 - 1;

/// A length or a size.
#[derive(Clone, Copy)]
pub enum Amount {
    Within(Bounds),
    /// Whatever the caller passes.
    Unbounded,
    Unknown,
}

impl Amount {
    fn times(self, other: Amount) -> Amount {
        match (self, other) {
            (Amount::Within(a), Amount::Within(b)) => {
                a.after(Op::Mul, b).map_or(Amount::Unknown, Amount::Within)
            }
            (Amount::Unknown, _) | (_, Amount::Unknown) => Amount::Unknown,
            _ => Amount::Unbounded,
        }
    }
}

impl Flow<'_, '_> {
    /// `target` is assigned the `value` of `source`.
    pub(super) fn note_length(&mut self, target: ExprId, source: ExprId, value: Value) {
        if let ExprKind::Local(local) = self.check.kind(target)
            && self.check.unit.locals[local].name.is_empty()
            && self.check.ty(target).is(Type::SIZE)
        {
            self.lengths.insert(local, self.amount(source, value));
        }
    }

    fn amount(&self, size: ExprId, value: Value) -> Amount {
        match value.number() {
            Some(bounds) => Amount::Within(bounds),
            None if self.is_untested_parameter(size) => Amount::Unbounded,
            None => Amount::Unknown,
        }
    }

    /// Whether it is a wide parameter, with constant terms and factors, that nothing can have looked at.
    fn is_untested_parameter(&self, mut expr: ExprId) -> bool {
        let check = self.check;
        loop {
            expr = match check.kind(expr) {
                _ if check.types().size(check.ty(expr)) < check.types().size(Type::INT) => {
                    return false;
                }
                ExprKind::Convert(operand) => operand,
                ExprKind::Binary(Op::Add | Op::Mul, _, a, b)
                    if check.integer_value(b) > Some(0) =>
                {
                    a
                }
                ExprKind::Binary(Op::Add | Op::Mul, _, a, b)
                    if check.integer_value(a) > Some(0) =>
                {
                    b
                }
                ExprKind::Local(local) => {
                    return self.function.parameters.iter().any(|it| it.local == local)
                        && self.is_plain(local)
                        && !check.unit.locals[local].assigned
                        && self.steps.is_empty()
                        && !self.has_called;
                }
                _ => return false,
            };
        }
    }

    fn amount_of_type(&self, ty: Type) -> Amount {
        let (types, exactly) =
            (self.check.types(), |it: u64| Amount::Within(Bounds::exactly(it.into())));
        match types.kind(ty) {
            _ if !types.has_variable_size(ty) => exactly(types.size(ty)),
            TypeKind::Array(element, Length::Fixed(count)) => {
                self.amount_of_type(element).times(exactly(count))
            }
            TypeKind::Array(element, Length::Variable(holder)) => {
                let count = self.lengths.get(&holder).copied().unwrap_or(Amount::Unknown);
                self.amount_of_type(element).times(count)
            }
            _ => Amount::Unknown,
        }
    }

    pub(super) fn check_array_size(&self, array: LocalId) {
        let array = &self.check.unit.locals[array];
        let size = self.amount_of_type(array.ty);
        self.check_stack_size(Warning::VlaLargerThan, "the array", array.pos.into(), size);
    }

    pub(super) fn check_alloca(&self, call: &Call<'_>) {
        let (warning, place) = (Warning::AllocaLargerThan, self.check.extent(call.expr).into());
        if self.check.wants(Warning::Alloca) {
            return;
        }
        if self.check.integer_value(call.arguments[0]) == Some(0)
            && self.check.session.limit_of(warning).is_some()
        {
            self.report(warning, place, "'alloca' takes no memory at all");
        }
        let size = self.amount(call.arguments[0], call.value(0));
        self.check_stack_size(warning, "'alloca'", place, size);
    }

    /// What is only possible counts where a switch gives a limit, and callers cannot rule it out.
    fn check_stack_size(&self, warning: Warning, what: &str, place: Place, size: Amount) {
        let (asked, global) =
            (self.check.session.limit_of(warning), &self.check.unit.globals[self.id]);
        let limit = i128::from(asked.unwrap_or(LARGEST_OBJECT));
        let is_strict = asked.is_some() && global.linkage == Linkage::External && !global.inline;
        let problem = match size {
            Amount::Within(Bounds { least, .. }) if least > LARGEST_OBJECT.into() => {
                "has a size that no object can have; is it negative?".to_owned()
            }
            Amount::Within(Bounds { least, .. }) if least > limit => {
                format!("takes at least {least} bytes; the limit is {limit}")
            }
            Amount::Within(Bounds { most, .. }) if is_strict && most > limit && most < UNTESTED => {
                format!("may take {most} bytes; the limit is {limit}")
            }
            Amount::Unbounded if is_strict => {
                format!("takes as many bytes as the caller asks for; the limit is {limit}")
            }
            _ => return,
        };
        if self.report(warning, place, format_args!("{what} {problem}")) {
            self.show_path(self.state.trail, 0);
        }
    }
}
