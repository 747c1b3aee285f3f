//! Variable arguments: the target's `va_list`, and the built-ins that work on it.

use keel_ir::{Convention, VaList};

use super::Checker;
use super::builtin::BuiltinCall;
use crate::ast::{ExprId, ExprKind, Primitive};
use crate::builtins::{Builtin, ListStep};
use crate::diagnostics::Result;
use crate::source::Pos;
use crate::types::{Length, Member, RecordLayout, Type, TypeKind};

impl Checker<'_> {
    pub(super) fn target_va_list(&mut self) -> Result<Type> {
        let session = self.session;
        let (VaList::Struct(fields) | VaList::ArrayOfStruct(fields)) = session.target.va_list
        else {
            return Ok(Type::VOID_POINTER);
        };
        let member = |&(name, ty): &(&'static str, keel_ir::Type)| {
            let ty = if ty.is_int() {
                Type::integer(ty.bytes().into(), false)
            } else {
                Type::VOID_POINTER
            };
            Member::new(session.intern(name.as_bytes()), Pos::default(), ty)
        };
        let types = &mut self.unit.types;
        let record = types.declare_record(session.intern(b"__va_list_tag"), false);
        types.complete_record(
            session,
            record,
            &fields.iter().map(member).collect::<Vec<_>>(),
            RecordLayout::default(),
        )?;
        let is_array = matches!(session.target.va_list, VaList::ArrayOfStruct(_));
        Ok(if is_array { types.array(record, Length::Fixed(1)) } else { record })
    }

    pub(super) fn microsoft_va_list(&mut self) -> Type {
        self.unit.types.pointer(Type::CHAR)
    }

    fn has_microsoft_convention(&self) -> bool {
        self.session.target.c.has_microsoft_convention
    }

    /// The object that a `va_list` argument names. An array-typed one has become a pointer if it is a parameter.
    fn va_list_address(&mut self, list: ExprId, convention: Convention) -> Result<ExprId> {
        let wanted = if convention == Convention::Microsoft {
            self.microsoft_va_list()
        } else {
            self.va_list
        };
        let (ty, pos, types) = (self.ty(list), self.pos(list), self.types());
        match types.kind(wanted) {
            TypeKind::Array(record, _) => {
                let pointer = self.decay(list);
                if self.types().pointee(self.ty(pointer)).is_some_and(|pointee| pointee.is(record))
                {
                    return Ok(pointer);
                }
            }
            _ if ty.is(wanted) => return self.address_of(list, pos),
            _ => {}
        }
        Err(self.error(pos, format_args!("expected a va_list, found '{}'", self.spell(ty))))
    }

    fn va_start(&mut self, list: ExprId, convention: Convention, pos: Pos) -> Result<ExprId> {
        let state = self.state(pos)?;
        let (global, is_variadic) = (state.global, state.variadic);
        if !is_variadic {
            return Err(self.error(pos, "'va_start' in a function without '...'"));
        }
        let own = self.types().as_function(self.unit.globals[global].ty);
        if own.is_some_and(|own| own.convention != convention) {
            let message = "a function with 'ms_abi', and no other, needs '__builtin_ms_va_start'";
            return Err(self.error(pos, message));
        }
        Ok(self.primitive(Primitive::VaStart, &[list], Type::VOID, pos))
    }

    pub(super) fn va_list_builtin(
        &mut self,
        step: ListStep,
        named: Option<Convention>,
        call: BuiltinCall<'_>,
    ) -> Result<ExprId> {
        let (pos, convention) = (call.name.pos, named.unwrap_or_default());
        if named.is_some() && !self.has_microsoft_convention() {
            return Err(self.error(pos, "only x86-64 has this built-in"));
        }
        let allowed = match step {
            ListStep::Start => 1..=2,
            ListStep::Copy => 2..=2,
            ListStep::End => 1..=1,
        };
        self.count_arguments(call, allowed)?;
        if let (ListStep::Start, &[_, last]) = (step, call.arguments) {
            self.lint_va_start(last);
        }
        let list = self.va_list_address(call.arguments[0], convention)?;
        let effect = match step {
            ListStep::Start => self.va_start(list, convention, pos)?,
            ListStep::Copy => {
                let source = self.va_list_address(call.arguments[1], convention)?;
                let (target, source) = (self.deref(list, pos)?, self.deref(source, pos)?);
                self.store(target, source, pos)
            }
            ListStep::End => list,
        };
        self.cast(Type::VOID, effect, pos)
    }

    pub fn va_arg(&mut self, list: ExprId, ty: Type, pos: Pos) -> Result<ExprId> {
        let is_microsoft =
            self.has_microsoft_convention() && self.ty(list).is(self.microsoft_va_list());
        let convention = if is_microsoft { Convention::Microsoft } else { Convention::Standard };
        let (list, step) = (self.va_list_address(list, convention)?, Primitive::VaArg(convention));
        let types = self.types();
        if !types.is_complete(ty) || types.is_array(ty) {
            return Err(self.error(
                pos,
                format_args!("'va_arg' cannot read an argument of type '{}'", self.spell(ty)),
            ));
        }
        if types.has_variable_size(ty) {
            let address = self.primitive(step, &[list], Type::VOID_POINTER, pos);
            let object = self.add(ExprKind::Deref(address), ty, pos);
            return Ok(self.retype(object, ty));
        }
        let passed = self.builder.primitive(step, &[list], types.promote_argument(ty), pos);
        Ok(self.convert(passed, ty))
    }

    pub(super) fn argument_pack(
        &mut self,
        builtin: Builtin,
        call: BuiltinCall<'_>,
    ) -> Result<ExprId> {
        let pos = call.name.pos;
        self.count_arguments(call, 0..=0)?;
        let state = self.state(pos)?;
        state.forwards_arguments = true;
        if !state.variadic {
            return Err(self.error(pos, "this built-in is allowed only in a function with '...'"));
        }
        let primitive = if builtin == Builtin::VaArgPack {
            Primitive::VaArgPack
        } else {
            Primitive::VaArgPackLength
        };
        Ok(self.primitive(primitive, &[], Type::INT, pos))
    }
}
