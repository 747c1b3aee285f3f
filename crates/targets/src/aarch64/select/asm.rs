//! The instructions around inline assembly.

use keel_codegen::asm::{Dialect, SelectAsm};
use keel_codegen::lower::exact_size;
use keel_codegen::mir::{Address, Opcode, Reg, RegClass, Traits};
use keel_ir::Type;

use super::Selector;
use crate::aarch64::inline_asm::DIALECT;
use crate::aarch64::instruction::{Condition, Instruction, Mem, access_op};
use crate::aarch64::table::A;

fn transfer(is_store: bool, reg: Reg, ty: Type, address: Address) -> Instruction {
    let op = access_op(is_store, ty.is_in_float_register(), exact_size(ty));
    Instruction::access(op, [reg], Mem::at(address))
}

impl<'a> SelectAsm<'a> for Selector<'a> {
    const DIALECT: &'static Dialect = &DIALECT;
    const OPCODE: Opcode = A::InlineAsm.opcode();

    fn float_width(&self) -> u32 {
        16
    }

    fn cross_to(&mut self, class: RegClass, to: Reg, from: Reg, size: u8) {
        let op = if class == RegClass::Float { A::MovToFloat } else { A::MovFromFloat };
        self.emit(Instruction::new(op, size, [to, from]));
    }

    fn move_fixed(&mut self, class: RegClass, to: Reg, from: Reg) {
        let op = if class == RegClass::Float { A::FMov } else { A::Mov };
        self.emit(Instruction::new(op, 8, [to, from]).with(Traits::ORDERED));
    }

    fn load_reg(&mut self, to: Reg, ty: Type, from: Address) {
        self.emit(transfer(false, to, ty, from));
    }

    fn store_reg(&mut self, from: Reg, ty: Type, to: Address) {
        self.emit(transfer(true, from, ty, to));
    }

    fn load_address(&mut self, to: Reg, place: Address) {
        self.emit(Instruction::new(A::Offset, 8, [to]).at(place));
    }

    fn read_flag(&mut self, to: Reg, condition: u8) {
        self.set(to, Condition(condition));
    }
}
