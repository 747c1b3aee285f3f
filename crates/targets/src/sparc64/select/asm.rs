//! The instructions around inline assembly.

use keel_codegen::asm::{Dialect, SelectAsm};
use keel_codegen::mir::{Address, Opcode, Reg, RegClass, Traits};
use keel_ir::Type;

use super::Selector;
use super::address::{load_op, store_op};
use crate::sparc64::inline_asm::DIALECT;
use crate::sparc64::instruction::{Instruction, Mem};
use crate::sparc64::table::V9;

fn at(op: V9, reg: Reg, address: Address) -> Instruction {
    Instruction::memory(op, reg, Mem::at(address.anchor, address.displacement))
}

impl<'a> SelectAsm<'a> for Selector<'a> {
    const DIALECT: &'static Dialect = &DIALECT;
    const OPCODE: Opcode = V9::InlineAsm.opcode();

    fn float_width(&self) -> u32 {
        8
    }

    fn cross_to(&mut self, class: RegClass, to: Reg, from: Reg, size: u8) {
        self.cross(to, from, size.into(), class == RegClass::Float);
    }

    fn move_fixed(&mut self, class: RegClass, to: Reg, from: Reg) {
        let copy = match class {
            RegClass::Float => Instruction::unary(V9::FMovD, to, from),
            RegClass::Integer => Instruction::copy(to, from),
        };
        self.emit(copy.with(Traits::ORDERED));
    }

    fn load_reg(&mut self, to: Reg, ty: Type, from: Address) {
        self.emit(at(load_op(ty, false), to, from));
    }

    fn store_reg(&mut self, from: Reg, ty: Type, to: Address) {
        self.emit(at(store_op(ty), from, to));
    }

    fn load_address(&mut self, to: Reg, place: Address) {
        self.emit(at(V9::Add, to, place));
    }
}
