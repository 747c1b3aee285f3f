//! Spill code, for the register allocator.

use keel_codegen::instruction_info::{InstructionInfo, RegisterFile};
use keel_codegen::mir::{Address, Code, Inst, Operand, PhysReg, Reg, RegSet};

use super::Arm64;
use super::instruction::{Instruction, Mem};
use super::neon::V;
use super::registers::{HALF_SAVED, REGISTERS, is_vector};
use super::table::A;

impl InstructionInfo for Arm64 {
    fn registers(&self) -> &'static RegisterFile {
        &REGISTERS
    }

    fn too_narrow_for(&self, size: u8) -> RegSet {
        if size > 8 { HALF_SAVED } else { RegSet::EMPTY }
    }

    fn mnemonic(&self, inst: &Inst) -> String {
        let neon = V::of(inst.opcode).map(|op| op.row().mnemonic());
        A::of(inst.opcode)
            .map(|op| op.row().mnemonic)
            .or(neon)
            .expect("an instruction of AArch64")
            .to_owned()
    }

    fn address_base(&self, inst: &Inst, operands: &[Operand]) -> Option<Reg> {
        let position = A::of(inst.opcode)?.row().fields.len();
        inst.address.has_base.then(|| operands[position].reg())
    }

    fn load(&self, code: &mut Code, to: PhysReg, from: Address, size: u8) {
        Instruction::transfer(false, to, size, Mem::at(from)).add_to(code, &[]);
    }

    fn store(&self, code: &mut Code, to: Address, from: PhysReg, size: u8) {
        Instruction::transfer(true, from, size, Mem::at(to)).add_to(code, &[]);
    }

    fn swap(&self, code: &mut Code, a: PhysReg, b: PhysReg, _: u8) {
        let op = if is_vector(a) { A::VectorXor } else { A::Xor };
        for (to, from) in [(a, b), (b, a), (a, b)] {
            Instruction::new(op, 8, [to, to, from]).add_to(code, &[]);
        }
    }
}
