//! What a `Check` node looks for.

use crate::{Op, Type};

/// The operands of an [`Op::Check`] before its subjects: the handler, and its first argument.
pub const CHECK_HEAD: usize = 2;

/// The condition under which a check calls its handler. Its number is the node's `data`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Fault {
    /// Subjects: up to two scalars for the handler, and then a `Bool` that is true.
    Stated,
    /// Subjects: the `I32`s or `I64`s on which `Add`, `Sub`, `Mul` or `Neg` has a signed overflow.
    Overflow(Op),
    /// Subject: a pointer that is not a multiple of `align`, or is null though it may not be.
    BadPointer {
        /// A power of two.
        align: u32,
        /// Whether null passes.
        may_be_null: bool,
    },
    /// Subjects: a pointer, and an `I64` step that takes it past either end of the address space.
    /// The handler gets the pointer before the step, and after.
    Wraps,
    /// Subjects: a pointer, and a constant number of bytes that are not all in its object, as far
    /// as the optimizer can tell. The handler gets the pointer.
    NoRoom,
}

const OVERFLOWING: [Op; 4] = [Op::Add, Op::Sub, Op::Mul, Op::Neg];
const MOST_REPORTED: usize = 2;

impl Fault {
    /// As a node's `data`.
    pub fn data(self) -> u32 {
        let bytes = match self {
            Fault::Stated => [0, 0, 0, 0],
            Fault::Overflow(op) => {
                let index = OVERFLOWING.iter().position(|&it| it == op);
                [1, index.map_or(u8::MAX, |index| index as u8), 0, 0]
            }
            Fault::BadPointer { align, may_be_null } => {
                let power = if align.is_power_of_two() { align.ilog2() as u8 } else { u8::MAX };
                [2, power, may_be_null.into(), 0]
            }
            Fault::Wraps => [3, 0, 0, 0],
            Fault::NoRoom => [4, 0, 0, 0],
        };
        u32::from_le_bytes(bytes)
    }

    /// From a node's `data`.
    pub fn from_data(data: u32) -> Option<Fault> {
        Some(match data.to_le_bytes() {
            [0, ..] => Fault::Stated,
            [1, index, ..] => Fault::Overflow(*OVERFLOWING.get(usize::from(index))?),
            [2, power, may_be_null, _] => Fault::BadPointer {
                align: 1u32.checked_shl(power.into())?,
                may_be_null: may_be_null != 0,
            },
            [3, ..] => Fault::Wraps,
            [4, ..] => Fault::NoRoom,
            _ => return None,
        })
    }

    pub(crate) fn takes(self, subjects: &[Type]) -> bool {
        use Type::{Bool, F32, F64, I8, I16, I32, I64, Ptr};
        let is_word = |ty: &Type| matches!(ty, I8 | I16 | I32 | I64 | Ptr | F32 | F64);
        match (self, subjects) {
            (Fault::Stated, [reported @ .., Bool]) => {
                reported.len() <= MOST_REPORTED && reported.iter().all(is_word)
            }
            (Fault::Overflow(op), [I32 | I64]) => op == Op::Neg,
            (Fault::Overflow(op), [I32, I32] | [I64, I64]) => op != Op::Neg,
            (Fault::BadPointer { .. }, [Ptr]) => true,
            (Fault::Wraps | Fault::NoRoom, [Ptr, I64]) => true,
            _ => false,
        }
    }
}
