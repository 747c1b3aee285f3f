//! Arguments that do not suit the function that gets them.

use super::routines::Routine;
use crate::ast::{Definition, ExprId, ExprKind, GlobalId, Linkage, Primitive};
use crate::check::Checker;
use crate::diagnostics::Warning;
use crate::source::Pos;
use crate::types::{FunctionType, Length, Qualifiers, Type, TypeKind};

impl Checker<'_> {
    /// Gets the arguments as they are `written`, and `converted`.
    pub(in crate::check) fn lint_call(
        &mut self,
        callee: ExprId,
        function: FunctionType,
        written: &[ExprId],
        converted: &[ExprId],
    ) {
        let named = if let ExprKind::Global(id) = self.kind(callee) { Some(id) } else { None };
        let (pos, fixed) = (self.pos(callee), self.types().parameters(function).len());
        // gcc says nothing of the calls that it inlines.
        let is_visible = |id: GlobalId| {
            self.unit.globals[id].linkage != Linkage::External
                || !matches!(self.unit.globals[id].definition, Definition::None)
        };
        if self.types().as_record(function.result).is_some()
            && self.watches(Warning::AggregateReturn)
            && !named.is_some_and(is_visible)
            && self.current_inline_function().is_none()
        {
            self.warn(Warning::AggregateReturn, pos, "the call gives a struct or a union");
        }
        for (index, (&written, &converted)) in written.iter().zip(converted).enumerate() {
            if index >= fixed {
                self.lint_promotion(written, self.ty(converted));
            } else if named.is_none()
                && self.types().is_real(self.ty(written))
                && written != converted
            {
                self.lint_conversion(written, self.ty(converted));
            }
        }
        self.lint_null_arguments(callee, converted);
        self.lint_format(named, function.format, converted);
        let Some(id) = named else { return };
        self.lint_sentinel(id, &converted[fixed.min(converted.len())..], pos);
        let routine = self.routine(id);
        if !routine.is_some_and(Routine::takes_count)
            || converted.get(2).is_some_and(|&it| self.integer_value(it) != Some(0))
        {
            self.lint_restricted(id, function, converted);
        }
        self.usage.handles_memory |= !self.unit.globals[id].attributes.sized_parameters.is_empty();
        if let Some(routine) = routine {
            self.usage.handles_memory |= routine.handles_memory();
            self.lint_routine(routine, written, converted, pos);
        }
    }

    fn lint_null_arguments(&self, callee: ExprId, arguments: &[ExprId]) {
        if !self.watches(Warning::Nonnull) || self.usage.dormant > 0 {
            return;
        }
        let non_null = self.unit.non_null_arguments(callee);
        for (index, &argument) in arguments.iter().enumerate() {
            let is_pointer = self.types().is_pointer(self.ty(argument));
            if non_null.contains(index) && is_pointer && self.unit.constant(argument) == Some(0) {
                let message = format_args!("argument {} is null, but must not be", index + 1);
                self.session.warn(Warning::Nonnull, self.extent(argument), message);
            }
        }
    }

    fn lint_sentinel(&self, callee: GlobalId, variadic: &[ExprId], pos: Pos) {
        let global = &self.unit.globals[callee];
        if !self.wants(Warning::Format)
            || variadic
                .iter()
                .any(|&it| matches!(self.kind(it), ExprKind::Primitive(Primitive::VaArgPack, _)))
        {
            return;
        }
        let of_library = || match self.session.bytes(global.name) {
            name @ (b"execl" | b"execlp" | b"execle") => {
                self.library_function(callee).map(|_| u8::from(name == b"execle"))
            }
            _ => None,
        };
        let Some(after) = global.attributes.contract.sentinel.or_else(of_library) else { return };
        let is_null = |&it: &ExprId| {
            self.types().is_pointer(self.ty(it)) && self.unit.constant(it) == Some(0)
        };
        if !variadic.iter().rev().nth(after.into()).is_some_and(is_null) {
            let message = format_args!(
                "the arguments of '{}' must end with a null pointer",
                self.session.text(global.name)
            );
            self.warn(Warning::Format, pos, message);
        }
    }

    fn lint_restricted(&self, callee: GlobalId, function: FunctionType, arguments: &[ExprId]) {
        let (restricted, types) =
            (self.unit.globals[callee].attributes.contract.restricted, self.types());
        if restricted.is_empty() || !self.watches(Warning::Restrict) {
            return;
        }
        for (index, (&argument, &parameter)) in
            arguments.iter().zip(types.parameters(function)).enumerate()
        {
            let is_written = types.pointee(parameter).is_some_and(|it| !it.has(Qualifiers::CONST));
            let pointer = self.without_conversions(argument);
            if !restricted.contains(index)
                || !is_written
                || self.is_constant(pointer)
                || self.may_have_effect(pointer)
            {
                continue;
            }
            let is_alias = |&(other, &it): &(usize, &ExprId)| {
                other != index
                    && types.is_pointer(self.ty(it))
                    && self.are_same(pointer, self.without_conversions(it))
            };
            if let Some((other, _)) = arguments.iter().enumerate().find(is_alias) {
                let message = format_args!(
                    "argument {} is 'restrict', but argument {} is the same pointer",
                    index + 1,
                    other + 1
                );
                return self.warn(Warning::Restrict, self.extent(argument), message);
            }
        }
    }

    fn lint_routine(&self, routine: Routine, written: &[ExprId], converted: &[ExprId], pos: Pos) {
        match (routine, written) {
            (Routine::AllocateOnStack, _) => self.warn(
                Warning::Alloca,
                pos,
                "'alloca' takes memory from the stack without a limit",
            ),
            (Routine::IntegerAbsolute | Routine::FloatAbsolute, &[value]) => {
                self.lint_absolute(value, converted[0])
            }
            (Routine::Print { is_bounded: true }, &[buffer, count, ..]) => {
                self.lint_size_of_pointer(count, &[buffer])
            }
            (Routine::PrintTime, &[_, _, _, _]) => self.lint_time_format(converted[2]),
            (_, &[first, second, count]) if routine.takes_count() => {
                if matches!(routine, Routine::CopyPaddedText | Routine::AppendBoundedText) {
                    self.lint_size_of_source(count, first, second);
                }
                self.lint_size_of_pointer(count, &[first, second]);
                (routine == Routine::Fill).then(|| self.lint_fill(first, second, count));
            }
            _ => {}
        }
    }

    fn lint_absolute(&self, value: ExprId, converted: ExprId) {
        let (types, from, to) = (self.types(), self.ty(value), self.ty(converted));
        let problem = match (types.is_float(from), types.is_float(to)) {
            _ if !types.is_real(from) || !self.watches(Warning::AbsoluteValue) => return,
            (true, false) => "is cut to an integer; use 'fabs'",
            (false, true) => "is an integer; use 'abs'",
            (false, false)
                if !types.is_signed(from)
                    && !from.is(Type::CHAR)
                    && self.enum_of(value).is_none() =>
            {
                "is never negative"
            }
            _ if types.size(from) > types.size(to) => "is wider than the function's parameter",
            _ => return,
        };
        let message = format_args!("the argument of type {} {problem}", self.quote_type_of(value));
        self.warn(Warning::AbsoluteValue, self.extent(value), message);
    }

    fn lint_size_of_pointer(&self, count: ExprId, pointers: &[ExprId]) {
        let Some(operand) =
            self.operand_of_sizeof(count).filter(|&it| self.types().is_pointer(self.ty(it)))
        else {
            return;
        };
        let (types, ty) = (self.types(), self.ty(operand));
        let is_to_record = types.pointee(ty).is_some_and(|it| types.as_record(it).is_some());
        let is_meant = |&it: &ExprId| {
            self.are_same(self.without_conversions(it), operand)
                || is_to_record && types.are_compatible_unqualified(self.ty(it), ty)
        };
        if pointers.iter().any(is_meant) {
            let message = "this is the size of the pointer, and not of what it points to";
            self.warn(Warning::SizeofPointerMemaccess, self.extent(count), message);
        }
    }

    fn lint_size_of_source(&self, count: ExprId, target: ExprId, source: ExprId) {
        let types = self.types();
        let is_source = |&it: &ExprId| types.is_array(self.ty(it)) && self.are_same(it, source);
        let is_as_large = types.is_array(self.ty(target))
            && types.size(self.ty(target)) >= types.size(self.ty(source));
        if self.operand_of_sizeof(count).filter(is_source).is_some() && !is_as_large {
            let message = "this is the size of the source, and so does not protect the destination";
            self.warn(Warning::SizeofPointerMemaccess, self.extent(count), message);
        }
    }

    fn lint_fill(&self, buffer: ExprId, byte: ExprId, count: ExprId) {
        let (types, extent) = (self.types(), self.extent(count));
        let is_literal = extent.first == extent.last
            && !extent.first.is_expanded()
            && self.enum_of(count).is_none();
        match (self.integer_value(count), types.kind(self.ty(buffer))) {
            (Some(0), _) if is_literal && self.integer_value(byte) != Some(0) => self.warn(
                Warning::MemsetTransposedArgs,
                extent,
                "'memset' fills no bytes; are the last two arguments exchanged?",
            ),
            (Some(count @ 2..), TypeKind::Array(element, Length::Fixed(length)))
                if count == length.into() && types.size(element) > 1 =>
            {
                self.warn(
                    Warning::MemsetEltSize,
                    extent,
                    "this is the number of elements, but 'memset' counts bytes",
                )
            }
            _ => {}
        }
    }

    /// `last` is the second argument of `va_start`.
    pub(in crate::check) fn lint_va_start(&self, last: ExprId) {
        let parameter = self.function.as_ref().and_then(|it| it.parameters.last());
        if let (ExprKind::Local(id), Some(parameter)) = (self.kind(last), parameter)
            && id != parameter.local
        {
            self.warn(
                Warning::Varargs,
                self.extent(last),
                "'va_start' needs the last named parameter",
            );
        }
    }
}
