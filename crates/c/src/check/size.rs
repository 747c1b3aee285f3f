//! `sizeof`, `_Alignof` and `offsetof`. A type that is an operand comes as an object at address zero.

use keel_ir::{Flags, Op};

use super::Checker;
use crate::ast::{ExprId, ExprKind};
use crate::diagnostics::{Result, Warning};
use crate::source::Pos;
use crate::types::{Length, Type, TypeKind, widest_register};

impl Checker<'_> {
    /// The object at address zero, from which `offsetof` measures, and which stands in for a type in `sizeof`.
    pub fn null_object(&mut self, ty: Type, pos: Pos) -> ExprId {
        let null = self.integer(Type::VOID_POINTER, 0, pos);
        self.add(ExprKind::Deref(null), ty, pos)
    }

    /// The offset of a part of [`Self::null_object`].
    pub fn offset_of(&mut self, part: ExprId, pos: Pos) -> Result<ExprId> {
        if self.bit_field_width(part).is_some() {
            return Err(self.error(pos, "cannot take the offset of a bit-field"));
        }
        let address = self.address(part, Type::VOID, pos);
        Ok(self.convert(address, Type::SIZE))
    }

    pub(super) fn size_of_type(&mut self, ty: Type, pos: Pos) -> Result<ExprId> {
        self.size_as(ty, Type::SIZE, "sizeof", pos)
    }

    /// The size of a type, as a value of the 64-bit type `result`. `what` names the use, for a message.
    pub(super) fn size_as(
        &mut self,
        ty: Type,
        result: Type,
        what: &str,
        pos: Pos,
    ) -> Result<ExprId> {
        let types = self.types();
        if !types.is_complete(ty) && !ty.is(Type::VOID) && !types.is_function(ty) {
            return Err(
                self.error(pos, format_args!("{what} on the incomplete type '{}'", self.spell(ty)))
            );
        }
        if !types.is_complete(ty) {
            let message = format_args!("{what} on '{}' is an extension of GNU C", self.spell(ty));
            self.session.warn(Warning::PointerArith, pos, message);
        }
        if let Some(holder) = types.size_holder(ty) {
            let size = self.local(holder, pos);
            return Ok(self.retype(size, result));
        }
        match types.kind(ty) {
            TypeKind::Array(element, length) if types.has_variable_size(ty) => {
                let count = match length {
                    Length::Variable(local) => self.local(local, pos),
                    Length::Fixed(count) => self.integer(result, count.into(), pos),
                    Length::Unknown => self.integer(result, 0, pos),
                };
                let size = self.size_as(element, result, what, pos)?;
                Ok(self.binary(Op::Mul, Flags::NONE, size, count, pos))
            }
            _ => Ok(self.builder.integer(result, types.size(ty).into(), pos)),
        }
    }

    pub fn size_of(&mut self, operand: ExprId, pos: Pos) -> Result<ExprId> {
        if matches!(self.kind(operand), ExprKind::Member(..))
            && self.bit_field_width(operand).is_some()
        {
            return Err(self.error(pos, "sizeof applied to a bit-field"));
        }
        self.lint_size_of(operand);
        let size = self.size_of_type(self.exact_type(operand), pos)?;
        self.usage.origins.sizes.push((size, operand));
        Ok(if self.types().has_variable_size(self.ty(operand)) {
            let address = self.address(operand, Type::VOID, pos);
            self.sequence(address, size)
        } else {
            size
        })
    }

    pub fn align_of_type(&self, ty: Type, pos: Pos) -> Result<u32> {
        let types = self.types();
        if matches!(types.kind(ty), TypeKind::Record(_) | TypeKind::Enum(_))
            && !types.is_complete(ty)
        {
            return Err(self
                .error(pos, format_args!("_Alignof on the incomplete type '{}'", self.spell(ty))));
        }
        Ok(types.align(ty))
    }

    /// What `_Alignof` gives, unlike `__alignof__`.
    pub fn least_align_of_type(&self, ty: Type, pos: Pos) -> Result<u32> {
        self.align_of_type(ty, pos).map(|_| self.least_align(ty))
    }

    /// Of its own accord, no type needs more than the widest register does.
    pub(super) fn least_align(&self, ty: Type) -> u32 {
        let align = self.types().align(ty);
        let is_requested = self.types().has_requested_align(ty);
        if is_requested {
            align
        } else {
            align.min(widest_register(self.session, self.session.default_features()))
        }
    }

    pub fn align_of(&mut self, operand: ExprId, pos: Pos) -> Result<ExprId> {
        let declared = match self.kind(operand) {
            ExprKind::Member(_, field) => self.types().fields[field].align,
            ExprKind::Local(local) => self.unit.locals[local].align,
            ExprKind::Global(global) => self.unit.globals[global].attributes.align,
            _ => 0,
        };
        let align =
            if declared > 0 { declared } else { self.align_of_type(self.ty(operand), pos)? };
        Ok(self.integer(Type::SIZE, align.into(), pos))
    }
}
