//! Scalar floating point: constants, arithmetic and conversions.

use keel_codegen::lower::{Select, exact_size};
use keel_codegen::mir::{Address, Anchor, Reg};
use keel_ir::{Op, Type, Value};

use super::Selector;
use crate::aarch64::immediates;
use crate::aarch64::instruction::Instruction;
use crate::aarch64::table::A;

impl Selector<'_> {
    pub(super) fn float_constant(&mut self, to: Reg, size: u8, bits: u128) -> Instruction {
        match bits {
            0 => Instruction::new(A::FZero, size, [to]),
            _ if size < 16 && immediates::float(bits as u64, size).is_some() => {
                Instruction::new(A::FMovImmediate, size, [to]).by(bits as i64)
            }
            _ => self.float_literal(to, size, bits),
        }
    }

    pub(super) fn float_literal(&mut self, to: Reg, size: u8, bits: u128) -> Instruction {
        let literal = Anchor::Literal(self.lowering.literal(bits, size));
        Instruction::new(A::FConstant, size, [to]).at(Address::at(literal, 0))
    }

    /// A sum or difference with a product on this side.
    fn fuse(&mut self, value: Value, side: usize) {
        let node = self.ir[value];
        let op = match (node.op, side) {
            (Op::FAdd, _) => A::FMulAdd,
            (_, 0) => A::FMulLess,
            _ => A::FMulSub,
        };
        let product = self.ir[node.arg(side)];
        let regs = [product.arg(0), product.arg(1), node.arg(1 - side)].map(|it| self.reg(it));
        self.define(value, Instruction::new(op, exact_size(node.ty), regs));
    }

    /// An arithmetic operation or a conversion.
    pub(super) fn float(&mut self, value: Value) {
        let node = self.ir[value];
        if let Some(side) = self.lowering.contracted_side(&node) {
            return self.fuse(value, side);
        }
        let (from, to) = (self.ir.ty(node.arg(0)), node.ty);
        let (op, sized_by) = match (node.op, from, to) {
            (Op::FAdd, ..) => (A::FAdd, to),
            (Op::FSub, ..) => (A::FSub, to),
            (Op::FMul, ..) => (A::FMul, to),
            (Op::FDiv, ..) => (A::FDiv, to),
            (Op::FNeg, ..) => (A::FNeg, to),
            (Op::FAbs, ..) => (A::FAbs, to),
            (Op::FSqrt, ..) => (A::FSqrt, to),
            (Op::FFloor, ..) => (A::FFloor, to),
            (Op::FCeil, ..) => (A::FCeil, to),
            (Op::FTruncate, ..) => (A::FTruncate, to),
            (Op::FRound, ..) => (A::FRound, to),
            (Op::FRint, ..) => (A::FRint, to),
            (Op::FMin, ..) => (A::FMin, to),
            (Op::FMax, ..) => (A::FMax, to),
            (Op::Bitcast, ..) => {
                (if to.is_in_float_register() { A::MovToFloat } else { A::MovFromFloat }, to)
            }
            (_, Type::F32, Type::F64) => (A::SingleToDouble, to),
            (_, Type::F64, Type::F32) => (A::DoubleToSingle, to),
            (_, Type::F32, _) => (A::SingleToInt, to),
            (_, Type::F64, _) => (A::DoubleToInt, to),
            (_, _, Type::F32) => (A::IntToSingle, from),
            _ => (A::IntToDouble, from),
        };
        let regs = node.args().iter().map(|&operand| self.reg(operand)).collect();
        self.define(
            value,
            Instruction { size: exact_size(sized_by), regs, ..Instruction::bare(op) },
        );
    }
}
