//! Jumps, branches and addresses of labels, whose bytes wait until the distances are known.

use keel_codegen::mir::PhysReg;

use super::code;
use crate::aarch64::instruction::Condition;
use crate::aarch64::table::A;

/// An instruction that names a place in the function's own code: its bits, without the distance.
/// A conditional branch that does not reach becomes the opposite branch over a jump.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Local(pub u32);

impl Local {
    pub const JUMP: Self = Self(0x1400_0000);
    const ADDRESS: u32 = 0x1000_0000;

    /// How far `adr` reaches, which has no long form.
    pub const ADDRESS_REACH: usize = 1 << 20;

    pub fn address(to: PhysReg) -> Self {
        Self(Self::ADDRESS | code(to))
    }

    pub fn on_flags(condition: Condition) -> Self {
        Self(A::Branch.row().bits | u32::from(condition.0))
    }

    /// Goes if the register is zero, or with `NOT_EQUAL` if it is not.
    pub fn on_register(register: PhysReg, size: u8, condition: Condition) -> Self {
        Self(
            A::BranchOnRegister.row().bits
                | u32::from(size == 8) << 31
                | u32::from(condition.0) << 24
                | code(register),
        )
    }

    pub fn on_bit(register: PhysReg, bit: u32, condition: Condition) -> Self {
        Self(
            A::BranchOnBit.row().bits
                | (bit / 32) << 31
                | u32::from(condition.0) << 24
                | (bit % 32) << 19
                | code(register),
        )
    }

    fn is(self, op: A) -> bool {
        self.0 & 0x7e00_0000 == op.row().bits
    }

    pub fn inverse(self) -> Self {
        Self(self.0 ^ if self.is(A::Branch) { 1 } else { 1 << 24 })
    }

    /// How many bits its distance has, counted in instructions, and where they start.
    fn field(self) -> (u32, u32) {
        match self {
            Self::JUMP => (26, 0),
            _ if self.is(A::BranchOnBit) => (14, 5),
            _ => (19, 5),
        }
    }

    pub fn length(self, distance: i64) -> u32 {
        let reach = 2 << self.field().0;
        let has_long_form = self != Self::JUMP && self.0 & !31 != Self::ADDRESS;
        if has_long_form && !(-reach..reach).contains(&distance) { 8 } else { 4 }
    }

    pub fn write(self, bytes: &mut Vec<u8>, distance: i64, length: u32) {
        if length == 8 {
            self.inverse().write(bytes, 8, 4);
            return Self::JUMP.write(bytes, distance - 4, 4);
        }
        let (width, shift) = self.field();
        bytes
            .extend((self.0 | ((distance / 4) as u32 & ((1 << width) - 1)) << shift).to_le_bytes());
    }

    /// Its text, up to the place that it names.
    pub fn text(self) -> String {
        let (number, not) = (self.0 & 31, if self.0 >> 24 & 1 == 1 { "n" } else { "" });
        let width = if self.0 >> 31 == 1 { 'x' } else { 'w' };
        let register = if number == 31 { format!("{width}zr") } else { format!("{width}{number}") };
        match self {
            Self::JUMP => "b\t".to_owned(),
            _ if self.is(A::Branch) => format!("b.{}\t", Condition(number as u8).name()),
            _ if self.is(A::BranchOnRegister) => format!("cb{not}z\t{register}, "),
            _ if self.is(A::BranchOnBit) => {
                format!("tb{not}z\t{register}, #{}, ", (self.0 >> 31) << 5 | self.0 >> 19 & 31)
            }
            _ => format!("adr\tx{number}, "),
        }
    }
}
