//! `asm` statements. An aggregate that fits a register goes through it as an integer.

use keel_ir::{AsmOperand, AsmRole, InlineAsm, Op, Type as Machine, Value};

use super::expression::Operand;
use super::function::FunctionLowering;
use crate::ast::{Asm, LabelId};
use crate::types::Type;

impl FunctionLowering<'_, '_, '_> {
    pub fn asm(&mut self, asm: &Asm) {
        let (mut operands, mut inputs, mut outputs) = (Vec::new(), Vec::new(), Vec::new());
        for operand in &asm.operands {
            let ty = self.unit.exprs[operand.expr].ty;
            let is_float_as_bits = self.types.is_float(ty)
                && self.types.size(ty) <= self.types.size(Type::LONG)
                && operand.constraint.trim_start_matches('&') == "r";
            let is_in_vector_register = self.in_vector_register(ty).is_some()
                && (self.types.size(ty) > self.types.size(Type::LONG)
                    || !operand.constraint.contains('r'));
            if self.types.size(ty) > self.types.size(Type::LONG)
                && self.types.is_vector(ty)
                && !is_in_vector_register
            {
                let message = "this function has no register that is wide enough for the operand";
                self.outer.session.error(self.unit.exprs[operand.expr].pos, message);
                return;
            }
            let carrier =
                if (self.types.is_scalar(ty) && !is_float_as_bits) || is_in_vector_register {
                    ty.unqualified()
                } else {
                    Type::integer(self.types.size(ty), false)
                };
            let role = match (operand.in_memory, operand.reads, operand.writes) {
                (true, ..) => AsmRole::Memory,
                (_, true, true) => AsmRole::InOut,
                (_, false, _) => AsmRole::Output,
                (_, _, false) => AsmRole::Input,
            };
            let input = if matches!(role, AsmRole::Output | AsmRole::InOut) {
                let place = self.place(operand.expr);
                outputs.push((place, ty, carrier));
                operand.reads.then(|| self.load(place, ty))
            } else {
                Some(self.evaluate(operand.expr))
            };
            inputs.extend(input.map(|value| self.reinterpret(value, ty, carrier).scalar()));
            operands.push(AsmOperand {
                role,
                constraint: operand.constraint.clone(),
                ty: self.register_type(carrier),
            });
        }
        if !asm.labels.is_empty() {
            let constraint = format!("{}{}", InlineAsm::EXITS, asm.labels.len());
            operands.push(AsmOperand { role: AsmRole::Output, constraint, ty: Machine::I32 });
        }
        let lowered = InlineAsm {
            template: asm.template.clone(),
            basic: asm.basic,
            operands,
            clobbers: asm.clobbers.clone(),
        };
        let results = self.ins().inline_asm(lowered, &inputs);
        for ((place, ty, carrier), &result) in outputs.into_iter().zip(&results) {
            let value = self.reinterpret(Operand::Scalar(result), carrier, ty.unqualified());
            self.store(place, ty, value);
        }
        if let Some(&exit) = results.last().filter(|_| !asm.labels.is_empty()) {
            self.take_exit(exit, &asm.labels);
        }
    }

    /// Goes to the label with the number `exit`, or on if that is 0.
    fn take_exit(&mut self, exit: Value, labels: &[LabelId]) {
        for (number, &label) in (1..).zip(labels) {
            let [taken, next] = [(); 2].map(|()| self.builder.create_block());
            let is_taken = self.ins().binary_int(Op::Eq, exit, number);
            self.builder.branch(is_taken, taken, next);
            self.builder.switch_to_block(taken);
            self.goto(label);
            self.builder.switch_to_block(next);
        }
    }
}
