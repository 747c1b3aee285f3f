//! The instructions around inline assembly.

use keel_codegen::asm::{Dialect, SelectAsm};
use keel_codegen::lower::{Select, exact_size};
use keel_codegen::mir::{Address, Opcode, Reg, RegClass, Traits};
use keel_ir::{Type, Value};

use super::Selector;
use crate::x86_64::inline_asm::DIALECT;
use crate::x86_64::instruction::{Condition, Instruction};
use crate::x86_64::instruction_info::{memory_at, move_op};
use crate::x86_64::table::X;

fn move_of(ty: Type) -> X {
    move_op(ty.is_in_float_register(), exact_size(ty))
}

impl<'a> SelectAsm<'a> for Selector<'a> {
    const DIALECT: &'static Dialect = &DIALECT;
    const OPCODE: Opcode = X::InlineAsm.opcode();

    fn float_width(&self) -> u32 {
        if self.has_avx { 32 } else { 16 }
    }

    fn cross_to(&mut self, class: RegClass, to: Reg, from: Reg, size: u8) {
        let op = if class == RegClass::Float { X::MovToXmm } else { X::MovFromXmm };
        self.emit(Instruction::new(op, size, to, from));
    }

    fn move_fixed(&mut self, class: RegClass, to: Reg, from: Reg) {
        let (op, size) = if class == RegClass::Float { (X::MovAligned, 16) } else { (X::Mov, 8) };
        self.emit(Instruction::new(op, size, to, from).with(Traits::ORDERED));
    }

    fn load_reg(&mut self, to: Reg, ty: Type, from: Address) {
        self.emit(Instruction::new(move_of(ty), exact_size(ty), to, memory_at(from)));
    }

    fn store_reg(&mut self, from: Reg, ty: Type, to: Address) {
        self.emit(Instruction::new(move_of(ty), exact_size(ty), memory_at(to), from));
    }

    fn load_address(&mut self, to: Reg, place: Address) {
        self.emit(Instruction::new(X::Lea, 8, to, memory_at(place)));
    }

    fn load_value(&mut self, result: Value, from: Address) {
        if self.ir.ty(result) == Type::F80 {
            self.x87_memory(X::X87Load, memory_at(from));
            return self.pop_x87(result);
        }
        let to = self.result(result);
        self.load_reg(to, self.ir.ty(result), from);
    }

    fn store_value(&mut self, value: Value, to: Address) {
        if self.ir.ty(value) == Type::F80 {
            self.push_x87(value);
            return self.x87_memory(X::X87Store, memory_at(to));
        }
        let from = self.reg(value);
        self.store_reg(from, self.ir.ty(value), to);
    }

    fn read_flag(&mut self, to: Reg, condition: u8) {
        let truth = self.temporary(1);
        self.set(truth, Condition(condition));
        self.emit(Instruction::new(X::MovZeroByte, 4, to, truth));
    }

    fn push_on_stack(&mut self, value: Value, depth: usize) {
        match self.ir.ty(value) {
            Type::F80 => self.push_at(value, depth as u32),
            _ => self.push_converted(value),
        }
    }

    fn pop_from_stack(&mut self, result: Option<Value>) {
        match result {
            None => self.emit(Instruction::bare(X::X87Drop)),
            Some(value) if self.ir.ty(value) == Type::F80 => self.pop_x87(value),
            Some(value) => self.pop_converted(value),
        }
    }
}
