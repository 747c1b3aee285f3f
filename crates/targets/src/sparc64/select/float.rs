//! Floating point. Base V9 moves values between the two kinds of register only through memory.

use keel_codegen::lower::Select;
use keel_codegen::mir::{Anchor, Reg, RegClass, SlotData};
use keel_ir::{Op, Type, Value};

use super::Selector;
use crate::sparc64::instruction::{Instruction, Mem};
use crate::sparc64::instruction_info::moves;
use crate::sparc64::table::V9;

fn by_type(ty: Type, single: V9, double: V9) -> V9 {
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
            Op::FAdd => (V9::FAddS, V9::FAddD),
            Op::FSub => (V9::FSubS, V9::FSubD),
            Op::FMul => (V9::FMulS, V9::FMulD),
            Op::FDiv => (V9::FDivS, V9::FDivD),
            Op::FNeg => (V9::FNegS, V9::FNegD),
            Op::FAbs => (V9::FAbsS, V9::FAbsD),
            Op::FSqrt => (V9::FSqrtS, V9::FSqrtD),
            _ => (V9::FDToS, V9::FSToD),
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
            (true, 4) => (V9::Stw, V9::Ldf),
            (true, _) => (V9::Stx, V9::Lddf),
            (false, 4) => (V9::Stf, V9::Ldsw),
            (false, _) => (V9::Stdf, V9::Ldx),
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
                by_type(node.ty, V9::FIToS, V9::FIToD)
            } else {
                by_type(node.ty, V9::FXToS, V9::FXToD)
            };
            self.cross(bits, input, int.bytes(), true);
            self.emit(Instruction::unary(op, result, bits).with(self.lowering.ordering(value)));
        } else {
            let op = if int == Type::I32 {
                by_type(from, V9::FSToI, V9::FDToI)
            } else {
                by_type(from, V9::FSToX, V9::FDToX)
            };
            self.emit(Instruction::unary(op, bits, input));
            self.cross(result, bits, int.bytes(), false);
        }
    }
}
