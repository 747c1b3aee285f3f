//! NEON instructions, taken apart and packed for the machine IR.
//!
//! The operands of the packed form are the registers of its row's fields, in order. If it also reads
//! its destination, the first field's registers come twice. Only a list's first register is encoded,
//! so the others must follow it.

mod constants;
mod encode;
mod lanewise;
mod permutation;
mod print;
mod row;
mod table;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

use keel_codegen::mir::{Code, Inst, Operand, Reg, Role, Traits};
use keel_ir::Type;
use smallvec::SmallVec;

pub use self::constants::constant;
pub use self::lanewise::{Costs, Operation};
pub use self::permutation::{Permutation, byte_indices};
pub use self::row::{Coding, Row, Shape};
pub use self::table::V;
use super::instruction::Operands;

/// The size of a lane. The number of each is the logarithm of its bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    B,
    H,
    S,
    D,
}

impl Lane {
    pub const ALL: [Self; 4] = [Self::B, Self::H, Self::S, Self::D];

    pub fn of(ty: Type) -> Self {
        Self::ALL[ty.bytes().ilog2() as usize]
    }

    pub fn bytes(self) -> u8 {
        1 << self as u8
    }

    pub fn bits(self) -> u32 {
        8 << self as u32
    }
}

/// How much of its registers an instruction works on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Scalar,
    Half,
    Full,
}

impl Width {
    pub const ALL: [Self; 3] = [Self::Scalar, Self::Half, Self::Full];

    pub fn of(ty: Type) -> Self {
        match ty {
            Type::V128 => Self::Full,
            Type::V64 => Self::Half,
            _ => Self::Scalar,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Neon {
    pub op: V,
    pub lane: Lane,
    pub width: Width,
    pub regs: SmallVec<[Reg; 4]>,
    pub immediate: i64,
    /// The lane that it reads. In a multiplication, this chooses the form by element.
    pub index: Option<u8>,
    /// What holds of this instruction beyond what its row says.
    pub traits: Traits,
}

impl Neon {
    /// A vector of one lane becomes a scalar, unless the row has that arrangement.
    pub fn new(op: V, lane: Lane, width: Width) -> Self {
        let (regs, traits) = (SmallVec::new(), Traits::empty());
        let neon = Self { op, lane, width, regs, immediate: 0, index: None, traits };
        let is_lone = (lane, width) == (Lane::D, Width::Half) && !neon.exists();
        if is_lone { Self { width: Width::Scalar, ..neon } } else { neon }
    }

    pub fn on<R: Into<Reg>>(mut self, regs: impl IntoIterator<Item = R>) -> Self {
        self.regs.extend(regs.into_iter().map(Into::into));
        self
    }

    pub fn by(self, immediate: i64) -> Self {
        Self { immediate, ..self }
    }

    pub fn indexed(self, index: u8) -> Self {
        Self { index: Some(index), ..self }
    }

    pub fn with(self, traits: Traits) -> Self {
        Self { traits: self.traits | traits, ..self }
    }

    /// Whether its row has this arrangement.
    pub fn exists(&self) -> bool {
        self.op.row().arrangements >> (4 * self.width as u8 + self.lane as u8) & 1 == 1
    }

    pub fn has_element_form(&self) -> bool {
        self.op.row().element_bits.is_some() && self.lane != Lane::B && self.width != Width::Scalar
    }

    /// The bytes of an operand that follows the width.
    pub fn bytes(&self) -> u8 {
        match self.width {
            Width::Scalar => self.lane.bytes(),
            Width::Half => 8,
            Width::Full => 16,
        }
    }

    pub fn reads_destination(&self) -> bool {
        let row = self.op.row();
        row.accumulates || row.is_narrowing() && self.width == Width::Full
    }

    pub fn result_count(&self) -> usize {
        let row = self.op.row();
        if row.has_result() { row.fields[0].0.register_count() } else { 0 }
    }

    /// The shape of each group of registers that it reads.
    pub fn inputs(&self) -> impl Iterator<Item = Shape> + use<> {
        let row = self.op.row();
        let written = usize::from(row.has_result() && !self.reads_destination());
        row.fields[written..].iter().map(|field| field.0)
    }

    /// The values of the immediate, if a program may choose it.
    pub fn immediates(&self) -> Option<RangeInclusive<i64>> {
        let bits = i64::from(self.lane.bits());
        Some(match self.op.row().coding {
            Coding::Right => 1..=bits,
            Coding::Left | Coding::Rotation => 0..=bits - 1,
            Coding::ByteIndex => 0..=i64::from(self.bytes()) - 1,
            Coding::TargetLane | Coding::TwoLanes | Coding::StructureLane => 0..=128 / bits - 1,
            _ => return None,
        })
    }

    /// The number of each field's first register, in an allocated instruction.
    fn numbers(&self) -> SmallVec<[u32; 4]> {
        let mut position = if self.reads_destination() { self.result_count() } else { 0 };
        let number = |field: &row::Field| {
            let first = self.regs[position].index() as u32 % 32;
            position += field.0.register_count();
            first
        };
        self.op.row().fields.iter().map(number).collect()
    }

    pub fn add_to(&self, code: &mut Code) {
        debug_assert!(self.exists(), "{self:?}");
        let results = self.result_count();
        let is_tied = results == 1 && self.reads_destination();
        let tie = if is_tied { Traits::TIED } else { Traits::empty() };
        // A tie copies this many bytes.
        let mut inst = Inst::new(self.op.opcode(), self.op.row().traits | self.traits | tie, 16);
        inst.form = 4 * self.width as u8 + self.lane as u8;
        inst.condition = self.index.map_or(0, |index| index + 1);
        inst.immediate = self.immediate;
        let operand = |(position, &reg): (usize, &Reg)| match position {
            _ if position < results => Operand::write(reg),
            2.. if is_tied => Operand::new(reg, Role::LateUse),
            _ => Operand::read(reg),
        };
        code.push(inst, &self.regs.iter().enumerate().map(operand).collect::<Operands>());
    }

    /// `None` for an instruction of another table.
    pub fn unpack(inst: &Inst, operands: &[Operand]) -> Option<Self> {
        Some(Self {
            op: V::of(inst.opcode)?,
            lane: Lane::ALL[usize::from(inst.form % 4)],
            width: Width::ALL[usize::from(inst.form / 4)],
            regs: operands.iter().map(|operand| operand.reg()).collect(),
            immediate: inst.immediate,
            index: inst.condition.checked_sub(1),
            traits: Traits::empty(),
        })
    }
}
