//! Calls.

use smallvec::SmallVec;

use super::Checker;
use super::convert::Purpose;
use super::scope::Entity;
use crate::ast::{ExprId, ExprKind, Global, GlobalId, Linkage, Primitive};
use crate::attributes::Marks;
use crate::diagnostics::{Result, Warning};
use crate::names::Symbol;
use crate::options::Standard;
use crate::source::Pos;
use crate::types::{FunctionType, Type};

pub type Arguments = SmallVec<[ExprId; 8]>;

impl Checker<'_> {
    /// The function that a call of an undeclared name means.
    pub fn undeclared_callee(&mut self, name: Symbol, pos: Pos) -> Result<ExprId> {
        if let Some(function) = self.library_builtin(name, pos) {
            return Ok(self.global(function, pos));
        }
        let text = self.session.text(name);
        if text.starts_with("__builtin_") {
            return Err(
                self.error(pos, format_args!("the built-in function '{text}' is not supported"))
            );
        }
        if self.session.options.standard >= Standard::C99 || self.session.wants(Warning::All) {
            let message = format_args!(
                "implicit declaration of function '{text}'{}",
                self.suggest_name(name, false)
            );
            self.session.warn(Warning::ImplicitFunctionDeclaration, pos, message);
        }
        let function = self.linked.get(name).unwrap_or_else(|| {
            let ty = self
                .library_type(name)
                .unwrap_or_else(|| self.unit.types.function(Type::INT, &[], false, false));
            let mut global = Global::new(name, pos, ty, Linkage::External);
            global.attributes.marks = Marks::IMPLICIT;
            self.unit.globals.push(global)
        });
        self.linked.replace(name, Some(function));
        self.scopes.bind(name, pos, Entity::Global(function));
        Ok(self.global(function, pos))
    }

    pub fn call(&mut self, callee: ExprId, written: &[ExprId], pos: Pos) -> Result<ExprId> {
        let callee = self.named_function(callee).unwrap_or(callee);
        let direct =
            if let ExprKind::Global(global) = self.kind(callee) { Some(global) } else { None };
        if let Some(call) = direct.and_then(|it| self.call_of_named_builtin(it, written, pos)) {
            return call;
        }
        let ty = self.ty(callee);
        let Some(function) = self.types().as_function(self.types().pointee(ty).unwrap_or(ty))
        else {
            return Err(self.error(
                self.extent(callee),
                format_args!("cannot call a value of type {}", self.quote(ty)),
            ));
        };
        if !function.result.is(Type::VOID) && !self.types().is_complete(function.result) {
            return Err(self.error(
                pos,
                format_args!(
                    "the call returns the incomplete type '{}'",
                    self.spell(function.result)
                ),
            ));
        }
        let expected = self.types().parameters(function).len();
        if function.prototyped
            && (written.len() < expected || (written.len() > expected && !function.variadic))
        {
            let (amount, least) = (
                if written.len() < expected { "few" } else { "many" },
                if function.variadic { "at least " } else { "" },
            );
            let reported = self.error(
                self.extent(written.get(expected).copied().unwrap_or(callee)),
                format_args!(
                    "too {amount} arguments: expected {least}{expected}, found {}",
                    written.len()
                ),
            );
            if let Some(global) = direct {
                self.session.note(self.unit.globals[global].pos, "the function is declared here");
            }
            return Err(reported);
        }
        let mut arguments = Arguments::new();
        for (index, &argument) in written.iter().enumerate() {
            arguments.push(self.argument(function, direct, index, argument)?);
        }
        direct.map_or(Ok(()), |callee| self.check_immediates(callee, &arguments))?;
        let known = direct.and_then(|callee| self.adopt_library_function(callee));
        self.lint_call(callee, function, written, &arguments);
        if let Some((global, known)) = direct.zip(known)
            && let Some(expansion) =
                self.expand_library_call(global, known, function.result, &arguments, pos)?
        {
            return Ok(expansion);
        }
        Ok(self.plain_call(callee, &arguments, function.result, pos))
    }

    /// The `f` of `(&f)` or `(*f)`, so that its in-line forms and its checks apply.
    fn named_function(&self, mut callee: ExprId) -> Option<ExprId> {
        let types = self.types();
        let function = types.pointee(self.ty(callee)).unwrap_or(self.ty(callee));
        while let ExprKind::Address(inner) | ExprKind::Deref(inner) = self.kind(callee) {
            callee = inner;
        }
        let is_named = matches!(self.kind(callee), ExprKind::Global(_));
        (is_named && types.is_function(function) && self.ty(callee).is(function)).then_some(callee)
    }

    /// A call whose arguments have been converted. A function that is named stays a designator.
    pub(super) fn plain_call(
        &mut self,
        callee: ExprId,
        arguments: &[ExprId],
        result: Type,
        pos: Pos,
    ) -> ExprId {
        let callee = if matches!(self.kind(callee), ExprKind::Global(_)) {
            callee
        } else {
            self.decay(callee)
        };
        let arguments = self.unit.expr_lists.add(arguments);
        self.add(ExprKind::Call(callee, arguments), result, pos)
    }

    fn argument(
        &mut self,
        function: FunctionType,
        callee: Option<GlobalId>,
        index: usize,
        argument: ExprId,
    ) -> Result<ExprId> {
        let argument = self.value(argument)?;
        let (ty, types) = (self.ty(argument), self.types());
        let Some(&parameter) = types.parameters(function).get(index) else {
            return Ok(self
                .builder
                .convert(argument, types.promote_argument(self.promoted_type(argument)).bare()));
        };
        if matches!(self.kind(argument), ExprKind::Primitive(Primitive::VaArgPack, _)) {
            return Err(self.error(
                self.extent(argument),
                "'__builtin_va_arg_pack' can only be a call's last, variadic argument",
            ));
        }
        if let Some(union) = types
            .as_record(parameter)
            .map(|id| types.records[id])
            .filter(|it| it.transparent && !ty.is(parameter))
        {
            let accepts = |member: Type| match (types.pointee(ty), types.pointee(member)) {
                (Some(source), Some(target)) => self.pointers_convert(source, target),
                (None, Some(_)) => self.is_null_pointer(argument),
                _ => types.are_compatible_unqualified(ty, member),
            };
            if let Some(field) = union.fields().find(|&field| accepts(types.fields[field].ty)) {
                return self.union_value(parameter, field, argument);
            }
        }
        let purpose = callee.map_or(Purpose::Argument(index), |it| Purpose::Parameter(index, it));
        self.assignable(argument, parameter, purpose)
    }
}
