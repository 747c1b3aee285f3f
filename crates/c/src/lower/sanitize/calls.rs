//! The checks of what declarations and built-ins promise.

use keel_ir::{Op, Type as IrType, Value};

use super::super::expression::Operand;
use super::super::function::FunctionLowering;
use super::Rule;
use crate::Sanitizers;
use crate::ast::ExprId;
use crate::attributes::Notes;
use crate::source::Pos;
use crate::types::Type;

impl FunctionLowering<'_, '_, '_> {
    pub fn sanitize_arguments(&mut self, callee: ExprId, arguments: &[(Operand, Type)], pos: Pos) {
        let non_null = self.unit.non_null_arguments(callee);
        for (index, &(argument, ty)) in arguments.iter().enumerate() {
            if non_null.contains(index) && self.types.is_pointer(ty) {
                self.check_argument(argument.scalar(), index, pos);
            }
        }
    }

    /// For `memcpy` and its kin. As with gcc, one of a constant size is no call.
    pub fn sanitize_block_operation(&mut self, [first, second, size]: [Value; 3], pos: Pos) {
        if self.sanitizes(Sanitizers::NULL_ARGUMENT) && self.builder.as_signed(size).is_none() {
            self.check_argument(first, 0, pos);
            if self.builder.ty(second) == IrType::Ptr {
                self.check_argument(second, 1, pos);
            }
        }
    }

    fn check_argument(&mut self, pointer: Value, index: usize, pos: Pos) {
        let is_null = self.ins().binary_int(Op::Eq, pointer, 0);
        let rule = Rule::stated(Sanitizers::NULL_ARGUMENT, "nonnull_arg");
        self.check(rule, &[is_null], |it| _ = it.place(pos).place(None).int(4, index as u64 + 1));
    }

    pub fn sanitize_result(&mut self, result: Value, pos: Pos) {
        let notes = self.unit.globals[self.global].attributes.notes;
        if self.sanitizes(Sanitizers::NULL_RESULT)
            && notes.contains(Notes::RETURNS_NON_NULL)
            && self.builder.ty(result) == IrType::Ptr
        {
            let place = self.outer.details(|it| _ = it.place(pos));
            let place = self.builder.ins().symbol_address(&self.outer.module, place);
            let is_null = self.ins().binary_int(Op::Eq, result, 0);
            let rule = Rule::stated(Sanitizers::NULL_RESULT, "nonnull_return_v1");
            self.check(rule, &[place, is_null], |it| _ = it.place(None));
        }
    }

    pub fn sanitize_unreachable(&mut self, pos: Pos) {
        let (rule, always) = (
            Rule::stated(Sanitizers::UNREACHABLE, "builtin_unreachable"),
            self.ins().int(IrType::Bool, 1),
        );
        self.check(rule, &[always], |it| _ = it.place(pos));
    }
}
