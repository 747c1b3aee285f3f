//! The target's intrinsics, and the built-in functions that their tables are written with.
//!
//! An intrinsic is declared when its name is first met, and defined at the end of the unit.

use keel_ir::Op;

use super::Checker;
use super::scope::Entity;
use crate::ast::{ExprId, ExprKind, Global, GlobalId, Linkage, VectorOp};
use crate::diagnostics::Result;
use crate::intrinsics::Intrinsic;
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::Type;

impl Checker<'_> {
    pub fn declare_intrinsic(
        &mut self,
        name: Symbol,
        pos: Pos,
        ty: Type,
        row: Intrinsic,
    ) -> GlobalId {
        let mut global = Global::new(name, pos, ty, Linkage::Internal);
        global.intrinsic = Some(Box::new(row));
        self.unit.globals.push(global)
    }

    pub fn mention_intrinsic(&mut self, intrinsic: GlobalId, pos: Pos) -> ExprId {
        self.global(intrinsic, pos)
    }

    /// Makes the declaration visible, so that a definition can follow.
    pub fn reveal_intrinsic(&mut self, intrinsic: GlobalId) {
        let Global { name, pos, .. } = self.unit.globals[intrinsic];
        self.linked.replace(name, Some(intrinsic));
        self.scopes.bind(name, pos, Entity::Global(intrinsic));
    }

    /// An immediate that is not constant yet may become so by inlining.
    pub(super) fn check_immediates(&self, callee: GlobalId, arguments: &[ExprId]) -> Result<()> {
        let Some(row) = &self.unit.globals[callee].intrinsic else { return Ok(()) };
        for (number, (parameter, &argument)) in (1..).zip(row.parameters().zip(arguments)) {
            let (Some((low, high)), Some(bits)) = (parameter.range, self.unit.constant(argument))
            else {
                continue;
            };
            let readings = [bits as i128, self.ir_type(argument).signed(bits)];
            if !readings.iter().any(|value| (low.into()..=high.into()).contains(value)) {
                let name = row.name;
                return Err(self.error(
                    self.extent(argument),
                    format_args!("argument {number} of '{name}' must be from {low} to {high}"),
                ));
            }
        }
        Ok(())
    }

    /// `__builtin_keel_instruction` and `__builtin_keel_effect`.
    pub fn instruction(
        &mut self,
        op: Op,
        result: Type,
        written: &[ExprId],
        pos: Pos,
    ) -> Result<ExprId> {
        let mut operands = written.to_vec();
        if !written.first().is_some_and(|&name| matches!(self.kind(name), ExprKind::String(_))) {
            return Err(self.error(pos, "the instruction's name must be a string literal"));
        }
        for operand in &mut operands[1..] {
            *operand = self.value(*operand)?;
        }
        let types = operands[1..].iter().map(|&operand| self.ty(operand));
        let fits = |ty: &Type| self.types().register_parts(*ty).is_some();
        if let Some(ty) = types.chain([result]).find(|ty| !ty.is(Type::VOID) && !fits(ty)) {
            let ty = self.quote(ty);
            return Err(self.error(pos, format_args!("an instruction cannot take or give {ty}")));
        }
        Ok(self.vector_node(VectorOp::Instruction(op), &operands, result, pos))
    }

    /// `__builtin_keel_blend`.
    pub(super) fn blend(&mut self, written: &[ExprId], pos: Pos) -> Result<ExprId> {
        let operands = written.iter().map(|&it| self.value(it)).collect::<Result<Vec<_>>>()?;
        let ty = self.ty(operands[1]);
        let fits = |&operand: &ExprId| {
            self.has_vector_registers(self.ty(operand))
                && self.types().size(self.ty(operand)) == self.types().size(ty)
        };
        if !operands.iter().all(fits) {
            return Err(self.error(
                pos,
                "the arguments of '__builtin_keel_blend' must be vectors of one size",
            ));
        }
        Ok(self.vector_node(VectorOp::Blend, &operands, ty, pos))
    }
}
