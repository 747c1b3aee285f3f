//! The target's intrinsics, lowered in place of their calls, and the instructions that they name.

use keel_ir::{Flags, Instruction, Op, Value};

use super::expression::Operand;
use super::function::{Frame, FunctionLowering, Storage};
use crate::ast::{Expr, ExprId, ExprKind, Function, List, StmtKind};
use crate::intrinsics::Intrinsic;
use crate::source::Pos;
use crate::types::Type;

/// What an `Op::Instruction` can hold. With more, or without one result, it must be an effect.
const MOST_PURE_OPERANDS: usize = 3;

impl<'u> FunctionLowering<'_, 'u, '_> {
    /// The parameters are bound to the arguments' values, so that constants stay constants even
    /// without optimization.
    pub fn expand_intrinsic(
        &mut self,
        row: &Intrinsic,
        body: &'u Function,
        written: List<ExprId>,
        pos: Pos,
    ) -> Operand {
        let mut frame = Frame::new(body);
        frame.is_intrinsic = true;
        for (parameter, &argument) in body.parameters.iter().zip(&self.unit.expr_lists[written]) {
            *frame.storage(parameter.local) = Some(Storage::Fixed(self.evaluate(argument)));
        }
        if !self.frame.is_intrinsic {
            self.require_features(row, pos);
        }
        self.locate(pos);
        let caller = std::mem::replace(&mut self.frame, frame);
        self.in_place_depth += 1;
        let statement = self.unit.stmt_lists[body.body].last().map(|&it| self.unit.stmts[it].kind);
        let result = match statement {
            Some(StmtKind::Return(Some(value))) => self.snapshot(value),
            Some(StmtKind::Expr(effect)) => {
                self.discard(effect);
                Operand::Void
            }
            _ => Operand::Void,
        };
        self.in_place_depth -= 1;
        self.frame = caller;
        result
    }

    fn require_features(&mut self, row: &Intrinsic, pos: Pos) {
        let (session, target) = (self.outer.session, self.outer.session.target);
        let features =
            target.features_of(&self.outer.module.symbols[self.builder.symbol()].attributes);
        let is_missing =
            |name: &&str| !target.feature(name).is_some_and(|it| features.contains(it));
        let missing: Option<Vec<_>> =
            row.needs.split('/').map(|it| it.split_whitespace().find(is_missing)).collect();
        if let Some(&[missing, ..]) = missing.as_deref() {
            let function = session.text(self.unit.globals[self.global].name);
            session.error(
                pos,
                format_args!(
                    "'{}' needs the target feature '{missing}', which '{function}' is compiled without",
                    row.name
                ),
            );
        }
    }

    pub fn instruction(&mut self, expr: ExprId, op: Op, written: &[ExprId]) -> Operand {
        let Expr { ty, pos, .. } = self.unit.exprs[expr];
        let ExprKind::String(name) = self.unit.exprs[written[0]].kind else {
            unreachable!("the checker demands a string")
        };
        let name = String::from_utf8_lossy(&self.unit.strings[name].bytes).replace('\0', "");
        let mut operands = Vec::new();
        for &operand in &written[1..] {
            let value = self.evaluate(operand);
            self.add_operands(value, self.unit.exprs[operand].ty, &mut operands);
        }
        let parts = self.types.register_parts(ty).unwrap_or_default();
        let ir_type = |ty| self.types.whole_vector(ty).unwrap_or(self.types.ir_type(ty));
        let results: Vec<_> = parts.iter().map(|&(_, ty)| ir_type(ty)).collect();
        let mut types =
            operands.iter().map(|&it| self.builder.ty(it)).chain(results.iter().copied());
        let is_pure_shape = operands.len() <= MOST_PURE_OPERANDS && results.len() == 1;
        if types.any(|ty| ty.is_vector() && Some(ty) > self.outer.widest_vector)
            || (op == Op::Instruction && !is_pure_shape)
        {
            let message = format_args!("the instruction '{name}' cannot have these operands here");
            self.outer.session.error(pos, message);
            return self.undefined(ty);
        }
        self.locate(pos);
        let instruction = Instruction { name, results };
        let flags = self.instruction_flags(op, expr, &written[1..]);
        let values = self.builder.ins().instruction(
            &mut self.outer.module,
            op,
            flags,
            instruction,
            &operands,
        );
        if ty.is(Type::VOID) {
            return Operand::Void;
        }
        if self.types.is_scalar(ty) || self.types.is_vector(ty) {
            return Operand::Scalar(values[0]);
        }
        let memory = self.temporary(ty);
        parts
            .iter()
            .zip(values)
            .for_each(|(&(offset, _), value)| self.store_part(memory, offset, value));
        Operand::Object(memory)
    }

    /// An instruction that takes or gives floating-point numbers may round them, and trap.
    fn instruction_flags(&self, op: Op, result: ExprId, operands: &[ExprId]) -> Flags {
        let is_float = |&expr: &ExprId| {
            let ty = self.unit.exprs[expr].ty;
            self.types.is_float(self.types.lanes(ty).map_or(ty, |(lane, _)| lane))
        };
        let computes = op == Op::Instruction && operands.iter().chain([&result]).any(is_float);
        if computes { self.options.floats.instruction_flags() } else { Flags::NONE }
    }

    fn add_operands(&mut self, operand: Operand, ty: Type, operands: &mut Vec<Value>) {
        let memory = match operand {
            Operand::Scalar(value) => return operands.push(value),
            Operand::Object(memory) => memory,
            Operand::Void => return,
        };
        for (offset, ty) in self.types.register_parts(ty).unwrap_or_default() {
            let ir_type = self.types.whole_vector(ty).unwrap_or(self.types.ir_type(ty));
            operands.push(self.load_part(memory, offset, ir_type));
        }
    }
}
