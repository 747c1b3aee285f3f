//! Calls: what they must get, whether they return, and the memory that they allocate and free.

use smallvec::SmallVec;

use super::Flow;
use super::state::{FactId, Object, Pointer, Value};
use crate::ast::{Definition, ExprId, ExprKind, GlobalId};
use crate::attributes::{Marks, Notes};
use crate::builtins;
use crate::check::lint::bounds::Bounds;
use crate::check::lint::routines::Routine;
use crate::diagnostics::Warning;
use crate::types::{Qualifiers, Type};

/// A call whose arguments have been evaluated.
pub struct Call<'c> {
    pub expr: ExprId,
    pub arguments: &'c [ExprId],
    values: SmallVec<[Value; 4]>,
}

impl Call<'_> {
    pub fn value(&self, index: usize) -> Value {
        self.values.get(index).copied().unwrap_or(Value::Unknown)
    }
}

impl<'c> Flow<'c, '_> {
    fn evaluate_arguments(&mut self, expr: ExprId, arguments: &'c [ExprId]) -> Call<'c> {
        let values = arguments.iter().map(|&it| self.value(it)).collect();
        arguments.iter().for_each(|&it| self.use_pointer(it));
        Call { expr, arguments, values }
    }

    /// One that the checker has put in line.
    pub(super) fn built_in_call(
        &mut self,
        expr: ExprId,
        routine: Routine,
        arguments: &'c [ExprId],
    ) -> Value {
        let call = self.evaluate_arguments(expr, arguments);
        self.note_store();
        if routine == Routine::AllocateOnStack {
            self.check_alloca(&call);
            return Value::Pointer(Pointer::to(Object::Stack(expr), call.value(0).single()));
        }
        self.check_null_arguments(&call, Some(routine), |_| true);
        self.check_buffers(&call, routine);
        Value::Unknown
    }

    pub(super) fn call(&mut self, expr: ExprId, callee: ExprId, arguments: &'c [ExprId]) -> Value {
        let (check, non_null) = (self.check, self.check.unit.non_null_arguments(callee));
        let named = match check.kind(callee) {
            ExprKind::Global(id) if check.types().is_function(check.ty(callee)) => Some(id),
            _ => None,
        };
        match named {
            Some(id) if !self.has_called => self.check_unset_arguments(id, arguments),
            Some(_) => {}
            None => drop(self.value(callee)),
        }
        let (call, routine) =
            (self.evaluate_arguments(expr, arguments), named.and_then(|id| check.routine(id)));
        self.check_null_arguments(&call, routine, |index| non_null.contains(index));
        self.has_called = true;
        self.long_jumps.note_call();
        self.report_unterminated();
        self.note_store();
        let Some(id) = named else {
            // A pointer's type does not remember `noreturn`.
            self.state.history.may_have_ended |= check.ty(expr).is(Type::VOID);
            return Value::Unknown;
        };
        match routine {
            Some(routine) => self.check_buffers(&call, routine),
            None => self.check_sized_arguments(&call, id),
        }
        self.release(&call, id, routine);
        let result = self.result(&call, id, routine);
        let is_known = |value: &Value| value.number().is_some();
        let has_body = matches!(check.unit.globals[id].definition, Definition::Function(_));
        self.hidden_constants += u32::from(has_body && call.values.iter().any(is_known));
        self.go_on_after(expr, id);
        result
    }

    fn go_on_after(&mut self, call: ExprId, callee: GlobalId) {
        let (check, global) = (self.check, &self.check.unit.globals[callee]);
        let marks = global.attributes.marks | global.library_marks;
        if callee == self.id && !global.is_inline_only(check.session.gnu89_inline()) {
            self.state.history.has_recursed = true;
            self.recursion.get_or_insert(check.pos(call));
        } else if marks.contains(Marks::NO_RETURN) {
            self.end_without_return();
        } else if marks.contains(Marks::RETURNS_TWICE)
            || builtins::returns_twice(check.session.bytes(global.name))
        {
            self.state.is_reached.then(|| self.forget_all());
        } else if matches!(global.definition, Definition::Function(_)) {
            // gcc sees into it, and may find that it does not return, at least with these arguments.
            let may_end = !self.known.always_returns[callee];
            self.exits.ends |= may_end;
            self.state.history.may_have_ended |= may_end;
            if self.known.returns[callee] == Some(false) && !global.attributes.has(Marks::WEAK) {
                self.end_without_return();
            }
        }
    }

    pub(super) fn end_without_return(&mut self) {
        self.exits.ends |= self.state.is_reached;
        self.exits.without_recursion |= self.state.is_reached && !self.state.history.has_recursed;
        self.stop();
    }

    /// The checker has already reported those that are constants.
    fn check_null_arguments(
        &self,
        call: &Call<'_>,
        routine: Option<Routine>,
        is_non_null: impl Fn(usize) -> bool,
    ) {
        if routine.is_some_and(Routine::takes_count)
            && call.value(2).number().is_none_or(|it| it.least == 0)
        {
            return;
        }
        for (index, &argument) in call.arguments.iter().enumerate() {
            let is_variable = || {
                self.check.types().is_pointer(self.check.ty(argument))
                    && !self.check.is_constant(argument)
            };
            if call.value(index) == Value::ZERO && is_non_null(index) && is_variable() {
                let message = format_args!("argument {} is null, but must not be", index + 1);
                self.report_about(Warning::Nonnull, argument, Object::Opaque(argument), message);
            }
        }
    }

    /// A function that gets a pointer to `const` can only read the object. A dummy is no mistake, so
    /// like gcc this looks only at a function's first call.
    fn check_unset_arguments(&mut self, callee: GlobalId, arguments: &[ExprId]) {
        let (check, types, global) =
            (self.check, self.check.types(), &self.check.unit.globals[callee]);
        let Some(function) =
            types.as_function(global.ty).filter(|_| matches!(global.definition, Definition::None))
        else {
            return;
        };
        let local_of = |argument: ExprId| match check.kind(check.without_conversions(argument)) {
            ExprKind::Address(object) => {
                self.local_around(object).filter(|_| types.size(check.ty(object)) > 0)
            }
            _ => None,
        };
        let is_unset = |&(index, &argument): &(usize, &ExprId)| {
            let target = types.parameters(function).get(index).and_then(|&it| types.pointee(it));
            target.is_some_and(|it| it.has(Qualifiers::CONST))
                && local_of(argument).is_some_and(|it| self.fact_id(it) == FactId::UNSET)
                && arguments.iter().filter(|&&it| local_of(it) == local_of(argument)).count() == 1
                && !global.attributes.contract.unread.contains(index)
                && !global.attributes.has(Marks::CONST)
                && !arguments.iter().any(|&it| check.may_have_effect(it))
        };
        if let Some((_, &argument)) = arguments.iter().enumerate().find(is_unset)
            && let Some(local) = local_of(argument)
        {
            let local = &check.unit.locals[local];
            let message = format_args!(
                "'{}' is uninitialized, and is passed to a function that can only read it",
                check.session.text(local.name)
            );
            if self.report(Warning::MaybeUninitialized, check.extent(argument), message) {
                check.session.note(local.pos, "it is declared here");
            }
        }
    }

    fn release(&mut self, call: &Call<'_>, callee: GlobalId, routine: Option<Routine>) {
        let (check, global) = (self.check, &self.check.unit.globals[callee]);
        let is_of_heap = matches!(routine, Some(Routine::Free | Routine::Reallocate));
        let is_custom = || {
            call.arguments.len() == 1
                && !global.inline
                && self.known.deallocators.contains(check.session.bytes(global.name))
        };
        let Some(pointer) = call.value(0).pointer().filter(|_| is_of_heap || is_custom()) else {
            return;
        };
        let name = check.session.text(global.name);
        let report = |warning, problem: &str| {
            self.report_about(
                warning,
                call.expr,
                pointer.object,
                format_args!("'{name}' gets {problem}"),
            )
        };
        match pointer.object {
            Object::Opaque(_) => {}
            Object::Heap(_) if pointer.offset.is_some_and(|it| it > 0) => {
                report(Warning::FreeNonheapObject, "a pointer into an object, and not to its start")
            }
            Object::Heap(origin) if self.is_mismatched(origin, &name, is_of_heap) => {
                report(Warning::MismatchedDealloc, "what another function must release")
            }
            Object::Heap(_) => {}
            _ => return report(Warning::FreeNonheapObject, "an object that is not on the heap"),
        }
        let value = if routine == Some(Routine::Reallocate) {
            Value::Replaced(call.expr)
        } else {
            Value::Released(call.expr)
        };
        self.replace_all(|it| it.pointer().is_some_and(|it| it.object == pointer.object), value);
    }

    fn is_mismatched(&self, allocation: ExprId, releaser: &str, is_of_heap: bool) -> bool {
        let check = self.check;
        let ExprKind::Call(callee, _) = check.kind(allocation) else { return false };
        let ExprKind::Global(id) = check.kind(callee) else { return false };
        let allowed = check.session.text(check.unit.globals[id].attributes.contract.deallocators);
        let fits =
            |name: &str| name == releaser || is_of_heap && matches!(name, "free" | "realloc");
        match check.routine(id) {
            Some(_) => !is_of_heap,
            None => !allowed.is_empty() && !allowed.split(' ').any(fits),
        }
    }

    fn result(&self, call: &Call<'_>, callee: GlobalId, routine: Option<Routine>) -> Value {
        let (check, global) = (self.check, &self.check.unit.globals[callee]);
        if !check.types().is_pointer(check.ty(call.expr)) {
            return Value::Unknown;
        }
        let is_of_library = matches!(routine, Some(Routine::Allocate | Routine::Reallocate));
        let numbers = check.types().as_function(global.ty).and_then(|it| it.allocation_size);
        let numbers = numbers.or_else(|| {
            is_of_library.then(|| builtins::allocation_size(check.session.bytes(global.name)))?
        });
        let size =
            numbers.and_then(|numbers| self.allocated_size(call, numbers, global.attributes.notes));
        match is_of_library || !global.attributes.contract.deallocators.is_empty() {
            true => Value::Pointer(Pointer::to(Object::Heap(call.expr), size)),
            false => Value::Pointer(Pointer::to(Object::Opaque(call.expr), size)),
        }
    }

    /// `numbers` are those of `alloc_size`, and `notes` the function's.
    fn allocated_size(&self, call: &Call<'_>, numbers: [u8; 2], notes: Notes) -> Option<i64> {
        let indices = numbers.into_iter().filter_map(|it| usize::from(it).checked_sub(1));
        let factors: SmallVec<[_; 2]> = indices.map(|it| call.value(it).number()).collect();
        let report = |warning, message: &str| {
            self.report_about(warning, call.expr, Object::Opaque(call.expr), message)
        };
        let least = factors
            .iter()
            .map(|it| it.map_or(1, |it| it.least.max(0)))
            .fold(1, i128::saturating_mul);
        if least > i64::MAX.into() || factors.iter().flatten().any(|it| it.most < 0) {
            report(Warning::AllocSizeLargerThan, "no object can have this size; is it negative?");
        } else if let Some(limit) = self.known.largest_allocation.filter(|&it| least > it.into()) {
            report(
                Warning::AllocSizeLargerThan,
                &format!("this asks for {least} bytes, which is more than {limit}"),
            );
        } else if factors.iter().flatten().any(|it| it.single() == Some(0))
            && !notes.contains(Notes::RETURNS_NON_NULL)
        {
            report(Warning::AllocZero, "this asks for no memory at all");
        }
        let is_exact =
            factors.iter().all(|it| it.and_then(Bounds::single).is_some_and(|it| it >= 0));
        least.try_into().ok().filter(|_| is_exact)
    }
}
