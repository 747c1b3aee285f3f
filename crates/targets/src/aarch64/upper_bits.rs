//! What each instruction leaves in the upper bits of its result.

use keel_codegen::lower::Extent;
use keel_codegen::mir::{Inst, Operand, Reg};

use super::neon::{Shape, V};
use super::table::{A, Kind};

pub fn left_by(
    inst: &Inst,
    operands: &[Operand],
    result: usize,
    extent_of: impl Fn(Reg) -> Extent,
) -> Extent {
    let Some(op) = A::of(inst.opcode) else {
        let shape =
            V::of(inst.opcode).and_then(|op| op.row().fields.get(result)).map(|field| field.0);
        return Extent::zeros_above(if shape == Some(Shape::General(4)) { 32 } else { 64 });
    };
    if op == A::Constant {
        return Extent::of_number(inst.immediate);
    }
    let size = match op.row().fields.get(result) {
        Some((Kind::Sized | Kind::SizedOrSp, _)) if result < op.row().results => inst.size,
        Some(&(Kind::General(size), _)) if result < op.row().results => size,
        _ => return Extent::UNKNOWN,
    };
    let bits = 8 * size.max(4);
    let input = |position: usize| extent_of(operands[position].reg()).unsigned.min(bits);
    match op {
        A::LoadByte | A::AcquireByte => Extent::zeros_above(8),
        A::LoadHalf | A::AcquireHalf => Extent::zeros_above(16),
        A::LoadSignedByte | A::LoadSignedByteToWord => Extent::sign_above(8, size),
        A::LoadSignedHalf | A::LoadSignedHalfToWord => Extent::sign_above(16, size),
        A::LoadSignedWord => Extent::sign_above(32, size),
        A::UnsignedField => Extent::zeros_above(field_end(inst, bits)),
        A::SignedField => Extent::sign_above(field_end(inst, bits), size),
        A::AndImmediate => {
            Extent::zeros_above(Extent::of_number(inst.immediate).unsigned.min(bits))
        }
        A::And if inst.immediate == 0 => Extent::zeros_above(input(1).min(input(2))),
        A::Mov | A::Lsr => Extent::zeros_above(input(1)),
        A::ReverseInHalves => Extent::zeros_above(input(1).next_multiple_of(16)),
        _ => Extent::zeros_above(bits),
    }
}

/// The first bit above the field that a `ubfm` or `sbfm` puts in a register of so many bits.
fn field_end(inst: &Inst, bits: u8) -> u8 {
    let (rotation, highest) = (inst.immediate as u8, inst.form);
    if highest >= rotation { highest - rotation + 1 } else { bits - rotation + highest + 1 }
}
