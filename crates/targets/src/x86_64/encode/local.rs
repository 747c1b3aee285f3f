//! Jumps, branches and addresses of labels, whose bytes wait until the distances are known.

use keel_codegen::mir::PhysReg;

use super::{NO_BASE, REX_W, fits_byte};

/// The instructions that name a place in the function's own code.
#[derive(Clone, Copy)]
pub enum Local {
    Jump,
    /// With the processor's code for its condition.
    Branch(u8),
    /// `lea` of the place.
    Address(PhysReg),
}

impl Local {
    const SHORT: u32 = 2;

    pub fn number(self) -> u32 {
        match self {
            Self::Branch(condition) => condition.into(),
            Self::Address(register) => 16 + u32::from(register.0),
            Self::Jump => 32,
        }
    }

    pub fn from_number(number: u32) -> Self {
        match number {
            0..16 => Self::Branch(number as u8),
            16..32 => Self::Address(PhysReg(number as u8 - 16)),
            _ => Self::Jump,
        }
    }

    pub fn length(self, distance: i64) -> u32 {
        match self {
            Self::Address(_) => 7,
            _ if fits_byte(distance - i64::from(Self::SHORT)) => Self::SHORT,
            Self::Jump => 5,
            Self::Branch(_) => 6,
        }
    }

    pub fn write(self, bytes: &mut Vec<u8>, distance: i64, length: u32) {
        let distance = (distance - i64::from(length)) as i32;
        match self {
            Self::Jump if length == Self::SHORT => return bytes.extend([0xeb, distance as u8]),
            Self::Branch(code) if length == Self::SHORT => {
                return bytes.extend([0x70 + code, distance as u8]);
            }
            Self::Jump => bytes.push(0xe9),
            Self::Branch(code) => bytes.extend([0x0f, 0x80 + code]),
            Self::Address(PhysReg(code)) => {
                bytes.extend([REX_W | (code >> 3) << 2, 0x8d, (code & 7) << 3 | NO_BASE])
            }
        }
        bytes.extend(distance.to_le_bytes());
    }
}
