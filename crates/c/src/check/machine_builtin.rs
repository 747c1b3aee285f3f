//! The built-ins that stand for a line of the target's assembly.

use super::Checker;
use super::builtin::BuiltinCall;
use crate::ast::{Asm, AsmOperand, ExprId, Primitive, StmtKind};
use crate::builder::Shared;
use crate::diagnostics::{Result, Warning};
use crate::names::Symbol;
use crate::source::Pos;
use crate::types::Type;

impl Checker<'_> {
    /// Instructions that no access to memory crosses.
    pub(super) fn barrier(&mut self, template: &str, pos: Pos) -> Result<ExprId> {
        let block = self.open_statement_expression(pos)?;
        let asm =
            Asm { template: template.into(), clobbers: vec!["memory".into()], ..Asm::default() };
        let asm = self.unit.asms.push(asm);
        self.emit(StmtKind::Asm(asm), pos);
        Ok(self.close_statement_expression(block, false, pos))
    }

    /// `__builtin_speculation_safe_value`. With a barrier, its second argument is never the result.
    pub(super) fn speculation_barrier(&mut self, call: BuiltinCall<'_>) -> Result<ExprId> {
        self.count_arguments(call, 1..=2)?;
        let (value, pos) = (self.value(call.arguments[0])?, call.name.pos);
        let (ty, template) = (self.ty(value), self.session.target.c.speculation_barrier);
        if !self.types().is_integer(ty) && !self.types().is_pointer(ty) {
            return Err(
                self.error(self.extent(value), "the argument is not an integer or a pointer")
            );
        }
        if template.is_empty() {
            let message = "the target has no barrier to speculation, so the value may still be used speculatively";
            self.session.warn(Warning::Unnamed, pos, message);
        }
        let mut shared = Shared::new();
        let value = self.share(value, &mut shared);
        let barrier = self.barrier(template, pos)?;
        let result = self.sequence(barrier, value);
        let result = self.after_effects(&call.arguments[1..], result);
        Ok(self.with_shared(&shared, result))
    }

    /// `__builtin_unwind_init`, with which a garbage collector has its callers' registers put in its frame.
    pub(super) fn save_registers(&mut self, call: BuiltinCall<'_>) -> Result<ExprId> {
        self.count_arguments(call, 0..=0)?;
        let pos = call.name.pos;
        let block = self.open_statement_expression(pos)?;
        // Asking for the frame saves the frame pointer, and rules out inlining and tail calls.
        let expr = self.primitive(Primitive::FrameAddress, &[], Type::VOID_POINTER, pos);
        let frame = AsmOperand {
            constraint: "r".into(),
            expr,
            reads: true,
            writes: false,
            in_memory: false,
        };
        let kept = self.session.target.c.kept_registers.iter().chain(&["memory"]);
        let clobbers = kept.map(|&name| name.into()).collect();
        let asm = self.unit.asms.push(Asm { operands: vec![frame], clobbers, ..Asm::default() });
        self.emit(StmtKind::Asm(asm), pos);
        Ok(self.close_statement_expression(block, false, pos))
    }

    pub(super) fn thread_pointer(&mut self, pos: Pos) -> Result<ExprId> {
        let template = self.session.target.c.read_thread_pointer.into();
        self.pointer_from(Asm { template, ..Asm::default() }, None, pos)
    }

    /// An outer function may have signed the return address that it saved, whatever this unit's options are.
    pub(super) fn without_signature(&mut self, address: ExprId, pos: Pos) -> Result<ExprId> {
        let Some((template, clobbered)) = self.session.target.c.unsign_address else {
            return Ok(address);
        };
        let asm =
            Asm { template: template.into(), clobbers: vec![clobbered.into()], ..Asm::default() };
        self.pointer_from(asm, Some(address), pos)
    }

    /// What the assembly leaves in `%0`, which holds `input` at first.
    fn pointer_from(&mut self, asm: Asm, input: Option<ExprId>, pos: Pos) -> Result<ExprId> {
        let block = self.open_statement_expression(pos)?;
        let holder = self.new_local(Symbol::EMPTY, pos, Type::VOID_POINTER);
        let expr = self.local(holder, pos);
        if let Some(input) = input {
            let store = self.store(expr, input, pos);
            self.expression_statement(store, pos);
        }
        let operand = AsmOperand {
            constraint: "r".into(),
            expr,
            reads: input.is_some(),
            writes: true,
            in_memory: false,
        };
        let asm = self.unit.asms.push(Asm { operands: vec![operand], ..asm });
        self.emit(StmtKind::Asm(asm), pos);
        self.expression_statement(expr, pos);
        Ok(self.close_statement_expression(block, true, pos))
    }
}
