//! Spill code, for the register allocator.

use keel_codegen::instruction_info::{InstructionInfo, RegisterFile};
use keel_codegen::mir::{Address, Code, Inst, Operand, PhysReg, Reg};

use super::Sparc;
use super::instruction::{Instruction, Mem};
use super::registers::{CALLER_REGISTERS, FLOAT_SCRATCH, LEAF_REGISTERS, SCRATCH, is_float};
use super::table::V9;

/// The load and the store of a whole register's value.
pub fn moves(is_float: bool, size: u8) -> (V9, V9) {
    match (is_float, size) {
        (false, 4) => (V9::Lduw, V9::Stw),
        (false, _) => (V9::Ldx, V9::Stx),
        (true, 4) => (V9::Ldf, V9::Stf),
        (true, _) => (V9::Lddf, V9::Stdf),
    }
}

pub fn copy(to: PhysReg, from: PhysReg, size: u8) -> Instruction {
    match (is_float(to), size) {
        (false, _) => Instruction::copy(to, from),
        (true, 4) => Instruction::unary(V9::FMovS, to, from),
        (true, _) => Instruction::unary(V9::FMovD, to, from),
    }
}

impl InstructionInfo for Sparc {
    fn registers(&self) -> &'static RegisterFile {
        if self.makes_calls { &CALLER_REGISTERS } else { &LEAF_REGISTERS }
    }

    fn mnemonic(&self, inst: &Inst) -> String {
        V9::of(inst.opcode).expect("an instruction of SPARC").row().mnemonic.to_owned()
    }

    fn address_base(&self, inst: &Inst, operands: &[Operand]) -> Option<Reg> {
        inst.address.has_base.then(|| Instruction::unpack(inst, operands).0.rs1)?
    }

    fn load(&self, code: &mut Code, to: PhysReg, from: Address, size: u8) {
        Instruction::memory(
            moves(is_float(to), size).0,
            to,
            Mem::at(from.anchor, from.displacement),
        )
        .add_to(code, &[]);
    }

    fn store(&self, code: &mut Code, to: Address, from: PhysReg, size: u8) {
        Instruction::memory(
            moves(is_float(from), size).1,
            from,
            Mem::at(to.anchor, to.displacement),
        )
        .add_to(code, &[]);
    }

    fn swap(&self, code: &mut Code, a: PhysReg, b: PhysReg, _: u8) {
        let spare = if is_float(a) { FLOAT_SCRATCH } else { SCRATCH };
        for (to, from) in [(spare, a), (a, b), (b, spare)] {
            copy(to, from, 8).add_to(code, &[]);
        }
    }
}
