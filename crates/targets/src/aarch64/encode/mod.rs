//! Instructions to bits.

mod form;
mod local;
#[cfg(test)]
mod tests;

use keel_codegen::emit::Assembler;
use keel_codegen::mir::{Anchor, PhysReg};
use keel_compiled::fixup::Aarch64;
use keel_compiled::{Fixup, RelocationTarget};

pub use self::local::Local;
use super::immediates;
use super::instruction::{Instruction, Reach, extend};
use super::table::Tail;

pub const NOP: u32 = 0xd503_201f;

/// Whether an access of `size` bytes can hold this displacement as a count of such accesses.
pub fn is_scaled(displacement: i32, size: u8) -> bool {
    displacement % i32::from(size) == 0 && (0..0x1000).contains(&(displacement / i32::from(size)))
}

pub fn is_unscaled(displacement: i32) -> bool {
    (-256..256).contains(&displacement)
}

/// Whether a load or store can hold this displacement from a base.
pub fn fits(tail: Tail, displacement: i32) -> bool {
    match tail {
        Tail::Pair(size) => {
            displacement % i32::from(size) == 0
                && (-64..64).contains(&(displacement / i32::from(size)))
        }
        Tail::Memory(size) => is_scaled(displacement, size) || is_unscaled(displacement),
        _ => false,
    }
}

fn code(register: PhysReg) -> u32 {
    u32::from(register.0 % 32)
}

/// Adds an instruction whose registers are physical, whose immediate fits, and whose address is
/// not in the frame.
pub fn encode(out: &mut Assembler, instruction: &Instruction) {
    let row = instruction.op.row();
    let mut word = row.bits | if instruction.size == 8 { row.wide_bits } else { 0 };
    for (position, &(_, shift)) in row.fields.iter().enumerate() {
        word |= code(instruction.register(position)) << shift;
    }
    word |= tail_bits(instruction).expect("an immediate that fits");
    if instruction.address.anchor != Anchor::None {
        relocate(out, instruction);
    }
    out.bytes.extend(word.to_le_bytes());
}

fn tail_bits(instruction: &Instruction) -> Option<u32> {
    let Instruction { op, size, immediate, .. } = *instruction;
    let (amount, form, condition) =
        (immediate as u32, u32::from(instruction.form), u32::from(instruction.condition.0));
    Some(match op.row().tail {
        Tail::Nothing | Tail::Literally(_) | Tail::Bracketed | Tail::Page | Tail::Callee(_) => 0,
        Tail::Shift => form << 22 | amount << 10,
        Tail::Extend => form << 13 | amount << 10,
        Tail::Arithmetic => immediates::arithmetic(immediate)? << 10,
        Tail::Logical => immediates::logical(immediate, size)? << 10,
        Tail::Half => form << 21 | amount << 5,
        Tail::Bitfield => amount << 16 | form << 10,
        Tail::Extract => amount << 10,
        Tail::Condition => condition << 12,
        Tail::CompareIf => condition << 12 | form,
        Tail::CompareImmediateIf => amount << 16 | condition << 12 | form,
        Tail::FloatImmediate => immediates::float(immediate as u64, size)? << 13,
        Tail::AddressBits => {
            u32::from(Reach::of(instruction.address.anchor) == Reach::ThreadOffsetHigh) << 22
        }
        Tail::Memory(_) | Tail::Pair(_) => address_bits(instruction)?,
        Tail::Pseudo => unreachable!("the emitter expands {op:?}"),
    })
}

fn address_bits(instruction: &Instruction) -> Option<u32> {
    let (row, address, form) = (instruction.op.row(), instruction.address, instruction.form);
    let (size, displacement) = (instruction.size, address.displacement);
    let scaled = (displacement / i32::from(size)) as u32;
    let unscaled = |mode: u32| {
        is_unscaled(displacement).then_some((displacement as u32 & 0x1ff) << 12 | mode << 10)
    };
    let paired =
        |mode: u32| fits(row.tail, displacement).then_some(mode << 23 | (scaled & 0x7f) << 15);
    let rest = match (row.tail, form) {
        (Tail::Pair(_), extend::STEP_AFTER) => paired(1)?,
        (Tail::Pair(_), extend::STEP_BEFORE) => paired(3)?,
        (Tail::Pair(_), _) => paired(2)?,
        (_, extend::STEP_AFTER) => unscaled(1)?,
        (_, extend::STEP_BEFORE) => unscaled(3)?,
        _ if address.scale != 0 => {
            let index = code(instruction.register(row.fields.len() + 1));
            1 << 21
                | index << 16
                | u32::from(form) << 13
                | u32::from(address.scale > 1) << 12
                | 2 << 10
        }
        _ if address.anchor != Anchor::None => 1 << 24,
        _ if is_scaled(displacement, size) => 1 << 24 | scaled << 10,
        _ => unscaled(0)?,
    };
    Some(rest | code(instruction.register(row.fields.len())) << 5)
}

fn relocate(out: &mut Assembler, instruction: &Instruction) {
    let address = instruction.address;
    let kind = match (instruction.op.row().tail, Reach::of(address.anchor)) {
        (Tail::Callee(kind), _) => kind,
        (Tail::Page, Reach::Got) => Aarch64::GotPage,
        (Tail::Page, Reach::GotThreadOffset) => Aarch64::InitialExecPage,
        (Tail::Page, Reach::Descriptor) => Aarch64::DescriptorPage,
        (Tail::Page, Reach::GeneralDynamic) => Aarch64::GeneralDynamicPage,
        (Tail::AddressBits, Reach::GeneralDynamic) => Aarch64::GeneralDynamicAdd,
        (Tail::Page, _) => Aarch64::Page,
        (Tail::AddressBits, Reach::ThreadOffsetHigh) => Aarch64::LocalExecHigh,
        (Tail::AddressBits, Reach::ThreadOffsetLow) => Aarch64::LocalExecLow,
        (Tail::AddressBits, Reach::Descriptor) => Aarch64::DescriptorAdd,
        (Tail::AddressBits, _) => Aarch64::PageOffset,
        (Tail::Nothing, _) => Aarch64::DescriptorCall,
        (_, Reach::Got) => Aarch64::GotLoad,
        (_, Reach::GotThreadOffset) => Aarch64::InitialExecLoad,
        (_, Reach::Descriptor) => Aarch64::DescriptorLoad,
        _ => match instruction.size {
            1 => Aarch64::Access1,
            2 => Aarch64::Access2,
            4 => Aarch64::Access4,
            8 => Aarch64::Access8,
            _ => Aarch64::Access16,
        },
    };
    let (target, offset) = match address.anchor {
        Anchor::Symbol(symbol, _) => (RelocationTarget::Symbol(symbol), 0),
        Anchor::Runtime(..) => (RelocationTarget::Runtime(super::instruction::TLS_GET_ADDR), 0),
        anchor => (RelocationTarget::Constants, out.constant_offset(anchor)),
    };
    out.relocate(Fixup::Aarch64(kind), target, i64::from(address.displacement) + i64::from(offset));
}
