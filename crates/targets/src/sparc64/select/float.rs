//! Floating point. Base V9 moves values between the two kinds of register only through memory.

use keel_codegen::lower::Select;
use keel_codegen::mir::{Anchor, Reg, RegClass, SlotData};
use keel_ir::{Op, Type, Value};

use super::Selector;
use crate::sparc64::instruction::{Instruction, Mem};
use crate::sparc64::machine::moves;
use crate::sparc64::table::S;

fn by_type(ty: Type, single: S, double: S) -> S {
    if ty == Type::F32 { single } else { double }
}

impl Selector<'_> {
    pub(super) fn float_constant(&mut self, to: Reg, ty: Type, bits: u128) {
        let (address, size) = (self.temporary(8), ty.bytes() as u8);
        let literal = self.lowering.literal(bits, size);
        self.linked_address(address, Anchor::Literal(literal));
        self.emit(Instruction::memory(moves(true, size).0, to, Mem::based(address, 0)));
    }

    pub(super) fn float_arithmetic(&mut self, value: Value) {
        let node = self.ir[value];
        let (single, double) = match node.op {
            Op::FAdd => (S::FAddS, S::FAddD),
            Op::FSub => (S::FSubS, S::FSubD),
            Op::FMul => (S::FMulS, S::FMulD),
            Op::FDiv => (S::FDivS, S::FDivD),
            Op::FNeg => (S::FNegS, S::FNegD),
            Op::FAbs => (S::FAbsS, S::FAbsD),
            Op::FSqrt => (S::FSqrtS, S::FSqrtD),
            _ => (S::FDToS, S::FSToD),
        };
        let (op, result, first) =
            (by_type(node.ty, single, double), self.result(value), self.reg(node.arg(0)));
        let instruction = match node.args().get(1) {
            Some(&second) => Instruction::new(op, result, first, self.reg(second)),
            None => Instruction::unary(op, result, first),
        };
        self.emit(instruction.with(self.lowering.ordering(value)));
    }

    /// Moves `size` bytes into a register of the other kind. A word arrives with its sign.
    pub(super) fn cross(&mut self, to: Reg, from: Reg, size: u32, to_float: bool) {
        let slots = &mut self.lowering.mir.slots;
        let mem = Mem::at(
            Anchor::Slot(*self.crossing.get_or_insert_with(|| slots.push(SlotData::new(8, 8)))),
            0,
        );
        let (store, load) = match (to_float, size) {
            (true, 4) => (S::Stw, S::Ldf),
            (true, _) => (S::Stx, S::Lddf),
            (false, 4) => (S::Stf, S::Ldsw),
            (false, _) => (S::Stdf, S::Ldx),
        };
        self.emit(Instruction::memory(store, from, mem));
        self.emit(Instruction::memory(load, to, mem));
    }

    /// A conversion between an integer and a float, by value or by bits.
    pub(super) fn change_class(&mut self, value: Value) {
        let node = self.ir[value];
        let (from, result, input) =
            (self.ir.ty(node.arg(0)), self.result(value), self.operand(node.arg(0)));
        let int = if from.is_float() { node.ty } else { from };
        if node.op == Op::Bitcast {
            return self.cross(result, input, int.bytes(), node.ty.is_float());
        }
        let bits = self.lowering.mir.new_reg(RegClass::Float, int.bytes() as u8);
        if node.op == Op::SIntToFloat {
            let op = if int == Type::I32 {
                by_type(node.ty, S::FIToS, S::FIToD)
            } else {
                by_type(node.ty, S::FXToS, S::FXToD)
            };
            self.cross(bits, input, int.bytes(), true);
            self.emit(Instruction::unary(op, result, bits).with(self.lowering.ordering(value)));
        } else {
            let op = if int == Type::I32 {
                by_type(from, S::FSToI, S::FDToI)
            } else {
                by_type(from, S::FSToX, S::FDToX)
            };
            self.emit(Instruction::unary(op, bits, input));
            self.cross(result, bits, int.bytes(), false);
        }
    }
}
