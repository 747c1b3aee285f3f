//! What each instruction leaves in the upper bits of its result.

use keel_codegen::lower::Extent;
use keel_codegen::mir::{Inst, Operand, Reg};

use super::instruction::{Arg, Instruction};
use super::table::{Access, Encoding, X};

pub fn left_by(
    inst: &Inst,
    operands: &[Operand],
    result: usize,
    extent_of: impl Fn(Reg) -> Extent,
) -> Extent {
    let extends_sign =
        matches!(X::of(inst.opcode), Some(X::MovSignByte | X::MovSignWord | X::MovSignLong));
    if inst.size >= 8 && !extends_sign {
        return Extent::UNKNOWN;
    }
    let (Instruction { op, size, destination, source, .. }, _) =
        Instruction::unpack(inst, operands);
    let row = op.row();
    if matches!(op, X::MulWide | X::ImulWide | X::Div | X::Idiv) && size == 4 {
        return Extent::zeros_above(32);
    }
    let is_destination = result == 0 && destination.reg().is_some() && row.access != Access::Read;
    if !is_destination || !row.destination.is_general() || row.encoding == Encoding::Pseudo {
        return Extent::UNKNOWN;
    }
    let bits = 8 * row.destination.register_bytes(size);
    let before =
        if let Arg::Tied(_, input) = destination { extent_of(input) } else { Extent::UNKNOWN };
    match (op, source) {
        // A byte or a halfword is written in place.
        _ if bits < 32 => before.widest(Extent::zeros_above(bits)),
        // These may write nothing.
        (X::Bsr | X::LockCmpxchg, _) => Extent::UNKNOWN,
        (X::MovZeroByte, _) => Extent::zeros_above(8),
        (X::MovZeroWord, _) => Extent::zeros_above(16),
        (X::MovSignByte, _) => Extent::sign_above(8, size),
        (X::MovSignWord, _) => Extent::sign_above(16, size),
        (X::MovSignLong, _) => Extent::sign_above(32, size),
        (X::Mov | X::And, Arg::Imm(number @ 0..)) => {
            Extent::zeros_above(Extent::of_number(number).unsigned)
        }
        (X::Shr, _) => Extent::zeros_above(before.unsigned.min(bits)),
        _ => Extent::zeros_above(bits),
    }
}
