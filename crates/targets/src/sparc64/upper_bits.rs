//! What each instruction leaves in the upper bits of its result.

use keel_codegen::lower::Extent;
use keel_codegen::mir::{Inst, Operand, Reg};

use super::instruction::{Instruction, Source};
use super::registers::ZERO;
use super::table::V9;

pub fn left_by(
    inst: &Inst,
    operands: &[Operand],
    result: usize,
    extent_of: impl Fn(Reg) -> Extent,
) -> Extent {
    let (instruction, _) = Instruction::unpack(inst, operands);
    if result != 0 || instruction.rd.is_none() || instruction.part().is_some() {
        return Extent::UNKNOWN;
    }
    let held = |reg: Reg| if reg == ZERO.into() { Extent::of_number(0) } else { extent_of(reg) };
    let first = instruction.rs1.map_or(Extent::UNKNOWN, held);
    let (second, count) = match instruction.rs2 {
        Source::Reg(reg) => (held(reg), 0),
        Source::Imm(number) => (Extent::of_number(number), number as u8),
    };
    let shifted = |bits: u8| bits.saturating_sub(count).max(1);
    match instruction.op {
        V9::Set => second,
        V9::Ldub => Extent::zeros_above(8),
        V9::Lduh => Extent::zeros_above(16),
        V9::Lduw => Extent::zeros_above(32),
        V9::Ldsb => Extent::sign_above(8, 8),
        V9::Ldsh => Extent::sign_above(16, 8),
        V9::Ldsw => Extent::sign_above(32, 8),
        V9::And => first.and(second),
        V9::AndNot => first.and(Extent::UNKNOWN),
        V9::Or | V9::Xor | V9::MoveIf => first.widest(second),
        V9::Srl => Extent::zeros_above(shifted(first.unsigned.min(32))),
        V9::Srlx => Extent::zeros_above(shifted(first.unsigned)),
        V9::Sra => Extent::sign_above(shifted(first.signed_word), 8),
        V9::Srax => Extent::sign_above(shifted(first.signed), 8),
        V9::Sub => Extent::sign_above((first.widest(second).signed + 1).min(64), 8),
        _ => Extent::UNKNOWN,
    }
}
