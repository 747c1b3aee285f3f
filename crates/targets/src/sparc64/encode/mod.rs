//! Instructions as words, by the formats of the V9 manual.

mod form;
#[cfg(test)]
mod tests;

use keel_codegen::emit::Assembler;
use keel_codegen::mir::{Anchor, PhysReg, Reg};
use keel_compiled::{Fixup, RelocationTarget};

use super::instruction::{Codes, Instruction, Part, RUNTIME, Source, TLS_GET_ADDR, fits_immediate};
use super::registers::{float_number, is_float};
use super::table::{Format, V9};

const CALL: u32 = 1 << 30;
const COMPUTE: u32 = 2 << 30;
const MEMORY: u32 = 3 << 30;
const IMMEDIATE: u32 = 1 << 13;
const ANNUL: u32 = 1 << 29;
const PREDICT_TAKEN: u32 = 1 << 19;
/// The address space that ordinary loads and stores use.
const ASI_PRIMARY: u32 = 0x80;
/// The number of `%pc` among the state registers.
const PC: u32 = 5;

/// How a branch differs from a plain one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints {
    pub annuls: bool,
    pub is_likely: bool,
}

pub fn physical(reg: Reg) -> PhysReg {
    reg.physical().expect("registers are allocated")
}

/// A register's five bits. A double above `%f31` keeps its sixth bit in the lowest.
fn field(reg: Option<Reg>) -> u32 {
    match reg.map(physical) {
        Some(register) if is_float(register) => {
            float_number(register) & 0x1e | float_number(register) >> 5
        }
        register => register.map_or(0, |register| register.0.into()),
    }
}

fn source(instruction: &Instruction, bits: u32) -> u32 {
    match instruction.rs2 {
        Source::Reg(reg) => field(Some(reg)),
        Source::Imm(_) if instruction.part().is_some() => IMMEDIATE,
        Source::Imm(number) => {
            assert!(fits_immediate(number), "{number} does not fit a {:?}", instruction.op);
            IMMEDIATE | number as u32 & ((1 << bits) - 1)
        }
    }
}

/// Of anything but a sequence. A branch has no displacement yet.
pub fn word(instruction: &Instruction) -> u32 {
    let (rd, rs1) = (field(instruction.rd) << 25, field(instruction.rs1) << 14);
    let test = u32::from(instruction.variant & 15);
    // The three bits that name the condition codes in a conditional move.
    let codes = || match instruction.condition().codes {
        Codes::Icc => 0b100,
        Codes::Xcc => 0b110,
        Codes::Fcc0 | Codes::Register => 0,
    };
    let general = |group: u32, op3: u32| group | rd | op3 << 19 | rs1 | source(instruction, 13);
    match instruction.op.row().format {
        Format::Arithmetic(op3) | Format::Jump(op3) => general(COMPUTE, op3),
        Format::Shift(op3, is_wide) => general(COMPUTE, op3) | u32::from(is_wide) << 12,
        Format::Load(op3, _) | Format::Store(op3, _) => general(MEMORY, op3),
        Format::CompareAndSwap(op3) => general(MEMORY, op3) | ASI_PRIMARY << 5,
        Format::Prefetch => general(MEMORY, 0x2d) | u32::from(instruction.variant) << 25,
        Format::Sethi => match instruction.rs2 {
            Source::Imm(number) if instruction.part().is_none() => {
                rd | 4 << 22 | number as u32 >> 10
            }
            _ => rd | 4 << 22,
        },
        Format::FloatUnary(opf) | Format::FloatBinary(opf) => {
            let odd_halves = u32::from(instruction.op == V9::FMovToOdd) << 25
                | u32::from(instruction.op == V9::FMovFromOdd);
            general(COMPUTE, 0x34) | opf << 5 | odd_halves
        }
        Format::FloatCompare(opf) => general(COMPUTE, 0x35) | opf << 5,
        Format::MoveIf => {
            COMPUTE
                | rd
                | 0x2c << 19
                | codes() >> 2 << 18
                | test << 14
                | (codes() & 3) << 11
                | source(instruction, 11)
        }
        Format::FloatMoveIf(opf) => {
            COMPUTE
                | rd
                | 0x35 << 19
                | test << 14
                | codes() << 11
                | opf << 5
                | source(instruction, 0)
        }
        Format::Branch if codes() == 0 => test << 25 | 5 << 22,
        Format::Branch => test << 25 | 1 << 22 | (codes() & 3) << 20,
        Format::BranchOnRegister => test << 25 | 3 << 22 | rs1,
        Format::Call => CALL,
        Format::ReadPc => COMPUTE | rd | 0x28 << 19 | PC << 14,
        Format::Word(word) => word,
        Format::Sequence => unreachable!("{:?} is several instructions", instruction.op),
    }
}

pub fn hinted_branch(instruction: &Instruction, hints: Hints) -> u32 {
    word(instruction)
        | if hints.annuls { ANNUL } else { 0 }
        | if hints.is_likely { PREDICT_TAKEN } else { 0 }
}

/// `ba,a` in the form of V8, which has no prediction and reaches 8 MiB.
pub const JUMP: u32 = ANNUL | 8 << 25 | 2 << 22;

/// How many bits of words a branch's displacement has.
pub fn displacement_bits(branch: u32) -> u32 {
    match branch >> 22 & 7 {
        2 => 22,
        3 => 16,
        _ => 19,
    }
}

pub fn with_displacement(branch: u32, bytes: i64) -> u32 {
    let (bits, words) = (displacement_bits(branch), bytes >> 2);
    assert!(matches!(words >> (bits - 1), 0 | -1), "a branch cannot reach {bytes} bytes");
    let words = words as u32 & ((1 << bits) - 1);
    if bits == 16 { branch | words >> 14 << 20 | words & 0x3fff } else { branch | words }
}

/// Adds any one instruction but a branch, with its relocation.
pub fn encode(assembler: &mut Assembler, instruction: &Instruction) {
    if let Some(part) = instruction.part() {
        let addend = if let Source::Imm(number) = instruction.rs2 { number } else { 0 };
        let (target, addend) = match instruction.anchor {
            Anchor::Symbol(symbol, _) => (RelocationTarget::Symbol(symbol), addend),
            Anchor::Runtime(routine, _) => {
                (RelocationTarget::Runtime(RUNTIME[usize::from(routine)]), addend)
            }
            constant => (RelocationTarget::Constants, assembler.constant_offset(constant).into()),
        };
        assembler.relocate(Fixup::Sparc64(Part::ALL[usize::from(part.0)].1), target, addend);
        if part == Part::DYNAMIC_CALL {
            // The linker calls this routine for the relocation above, and expects the object to name it.
            assembler.relocate(Fixup::NameOnly, RelocationTarget::Runtime(TLS_GET_ADDR), 0);
        }
    }
    assembler.bytes.extend(word(instruction).to_be_bytes());
}
