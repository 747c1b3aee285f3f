//! `f32` and `f64` in SSE registers, where `f128` is also kept.

use keel_codegen::lower::Select;
use keel_codegen::mir::Anchor;
use keel_ir::{Node, Op, Type, Value};

use super::{Selector, exact_size};
use crate::x86_64::instruction::{Arg, Condition, Instruction, Mem};
use crate::x86_64::instruction_info::move_op;
use crate::x86_64::table::X;

impl Selector<'_> {
    pub(super) fn literal(&mut self, bits: u128, size: u8) -> Mem {
        Mem::at(Anchor::Literal(self.lowering.literal(bits, size)))
    }

    /// A floating-point constant as a memory operand, unless a loop would rather have it in a register.
    pub(super) fn literal_operand(&mut self, value: Value) -> Option<Mem> {
        let ty = self.ir.ty(value);
        let bits = self.ir.as_constant(value).filter(|&bits| ty.is_float() && bits != 0)?;
        (!self.lowering.hoists(value)).then(|| self.literal(bits, exact_size(ty)))
    }

    pub(super) fn change_sign(&mut self, value: Value) {
        let node = self.ir[value];
        let sign = 1 << (node.ty.bits() - 1);
        let (op, mask) = if node.op == Op::FNeg { (X::Xorps, sign) } else { (X::Andps, sign - 1) };
        let destination = Arg::Tied(self.result(value), self.reg(node.arg(0)));
        let mask = self.literal(mask, 16);
        self.emit(Instruction::new(op, 16, destination, mask));
    }

    /// A square root or a conversion.
    pub(super) fn float_unary(&mut self, value: Value) {
        let node = self.ir[value];
        let from = self.ir.ty(node.arg(0));
        let (op, sized_by) = match (node.op, from, node.ty) {
            (Op::FSqrt, ..) => (X::FSqrt, from),
            (_, Type::F32, Type::F64) => (X::SingleToDouble, from),
            (_, Type::F64, Type::F32) => (X::DoubleToSingle, from),
            (_, Type::F32, to) => (X::SingleToInt, to),
            (_, Type::F64, to) => (X::DoubleToInt, to),
            (_, _, Type::F32) => (X::IntToSingle, from),
            _ => (X::IntToDouble, from),
        };
        let (result, source) =
            (self.result(value), self.reg_or_memory(node.arg(0), exact_size(from)));
        self.emit(
            Instruction::new(op, exact_size(sized_by), result, source)
                .with(self.lowering.ordering(value)),
        );
    }

    /// Between an integer and a floating-point number.
    pub(super) fn bitcast(&mut self, value: Value) {
        let node = self.ir[value];
        let (result, size) = (self.result(value), exact_size(node.ty));
        let source = self.reg_or_memory(node.arg(0), size);
        let op = match source {
            Arg::Mem(_) => move_op(node.ty.is_in_float_register(), size),
            _ if node.ty.is_in_float_register() => X::MovToXmm,
            _ => X::MovFromXmm,
        };
        self.emit(Instruction::new(op, size, result, source));
    }

    /// An unordered result sets the flags for "below", so "less" is tested as "above", swapped.
    pub(super) fn compare_floats(&mut self, node: &Node, once: bool) -> Condition {
        let (mut left, mut right) = (node.arg(0), node.arg(1));
        let is_quiet = !node.op.signals();
        if node.op.signaling().signals() {
            (left, right) = (right, left);
        }
        let ty = self.ir.ty(left);
        if ty == Type::F80 {
            self.compare_x87(left, right, is_quiet);
        } else {
            let size = exact_size(ty);
            let (left, right) = (self.reg(left), self.compared(right, size, once));
            self.emit(Instruction::new(
                if is_quiet { X::FCompareQuiet } else { X::FCompare },
                size,
                left,
                right,
            ));
        }
        match node.op.signaling() {
            Op::FEq if left == right => Condition::PARITY.inverse(),
            Op::FNe if left == right => Condition::PARITY,
            Op::FEq => Condition::ORDERED_EQUAL,
            Op::FNe => Condition::UNORDERED_OR_UNEQUAL,
            Op::FLt => Condition::ABOVE,
            Op::FLe => Condition::ABOVE_OR_EQUAL,
            _ => Condition::PARITY,
        }
    }

    pub(super) fn select_float(&mut self, value: Value) {
        let node = self.ir[value];
        let (test, if_true, if_false) = (&self.ir[node.arg(0)], node.arg(1), node.arg(2));
        // These two give their source when the comparison fails, for a NaN too.
        let extreme = match test.op {
            Op::FLt if test.args() == [if_true, if_false] => Some(X::FMin),
            Op::FLt if test.args() == [if_false, if_true] => Some(X::FMax),
            _ => None,
        };
        let (result, if_true, if_false) =
            (self.result(value), self.reg(if_true), self.reg(if_false));
        let instruction = match extreme {
            Some(op) => {
                Instruction::new(op, exact_size(node.ty), Arg::Tied(result, if_true), if_false)
            }
            None => Instruction::new(
                X::FSelect,
                exact_size(node.ty).max(16),
                Arg::Tied(result, if_false),
                if_true,
            )
            .when(self.condition(node.arg(0))),
        };
        self.emit(instruction);
    }
}
