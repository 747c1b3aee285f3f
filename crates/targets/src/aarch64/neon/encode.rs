//! NEON instructions to bits.

use super::{Coding, Lane, Neon, V, Width};
use crate::aarch64::immediates;
use crate::aarch64::registers::{VECTOR_SCRATCH, ZERO, v};

const Q: u32 = 1 << 30;

/// The index of a halfword element takes a bit of its register's number, which leaves this many.
const HALFWORD_ELEMENT_REGISTERS: u32 = 16;

impl Neon {
    /// The bits of an allocated instruction.
    pub fn encode(&self) -> u32 {
        let row = self.op.row();
        let opcode = match (row.element_bits.zip(self.index), self.width) {
            (Some((bits, index)), _) => bits | self.element_bits(index.into()),
            (None, Width::Scalar) => row.scalar_bits | self.lane_bits(),
            (None, _) => row.bits | self.lane_bits(),
        };
        let width = if self.width == Width::Full && row.follows_width() { Q } else { 0 };
        let registers = row.fields.iter().zip(self.numbers());
        registers.fold(opcode | width, |word, (field, number)| word | number << field.1)
    }

    /// What is wrong with an allocated instruction, if anything is.
    pub fn fault(&self) -> Option<&'static str> {
        let is_lane = |index: u8| index < 16 / self.lane.bytes();
        let checks = [
            (self.exists(), "an arrangement that it does not have"),
            (self.has_its_registers(), "a register that it cannot name"),
            (
                self.immediates().is_none_or(|all| all.contains(&self.immediate)),
                "an immediate that does not fit",
            ),
            (self.index.is_none_or(is_lane), "a lane that does not exist"),
        ];
        checks.into_iter().find(|check| !check.0).map(|check| check.1)
    }

    /// Each is of its field's class, and those of a list follow each other.
    fn has_its_registers(&self) -> bool {
        let mut rest = &self.regs[if self.reads_destination() { self.result_count() } else { 0 }..];
        self.op.row().fields.iter().all(|&(shape, _)| {
            rest.split_off(..shape.register_count()).is_some_and(|list| {
                let first = list[0].index();
                let is_general =
                    first < v(0).index() || first == ZERO.index() && shape.is_general();
                is_general == shape.is_general()
                    && list.iter().zip(first..).all(|(reg, index)| reg.index() == index)
            })
        })
    }

    /// If it multiplies by an element of a register that it cannot name, gives the instruction that
    /// spreads the element over a spare register, and multiplies by that instead.
    pub fn take_distant_element(&mut self) -> Option<Neon> {
        let is_limited = self.has_element_form() && self.lane == Lane::H;
        let index =
            self.index.filter(|_| is_limited && self.numbers()[2] >= HALFWORD_ELEMENT_REGISTERS)?;
        self.index = None;
        let source = std::mem::replace(self.regs.last_mut()?, VECTOR_SCRATCH.into());
        Some(
            Neon::new(V::Dup, Lane::H, Width::Full)
                .on([VECTOR_SCRATCH.into(), source])
                .indexed(index),
        )
    }

    /// The size, and the index in the bits called H, L and M.
    fn element_bits(&self, index: u32) -> u32 {
        let halfword = index << (self.lane as u32 - 1);
        (self.lane as u32) << 22 | (halfword >> 2) << 11 | (halfword & 3) << 20
    }

    fn lane_bits(&self) -> u32 {
        let (size, bits) = (self.lane as u32, self.lane.bits());
        let (immediate, index) = (self.immediate as u32, u32::from(self.index.unwrap_or(0)));
        let lane_number = |number: u32| (2 * number + 1) << size << 16;
        let eight_bits = |byte: u32| (byte >> 5) << 16 | (byte & 31) << 5;
        match self.op.row().coding {
            Coding::Implied => 0,
            Coding::Size | Coding::WholeLane => size << 22,
            Coding::FloatSize => (size & 1) << 22,
            Coding::Right => (2 * bits - immediate) << 16,
            Coding::Left => (bits + immediate) << 16,
            Coding::SourceLane => lane_number(index),
            Coding::TargetLane => lane_number(immediate),
            Coding::TwoLanes => lane_number(immediate) | index << size << 11,
            Coding::ByteIndex => immediate << 11,
            Coding::Rotation => immediate << 10,
            Coding::Structure => size << 10,
            Coding::StructureLane => {
                let byte = immediate << size | u32::from(self.lane == Lane::D);
                size.min(2) << 14 | (byte >> 3) << 30 | (byte & 7) << 10
            }
            Coding::Shifted => {
                [0xe000, 0x8000, 0][size as usize] | index << 13 | eight_bits(immediate)
            }
            Coding::ShiftedOverOnes => (index - 1) << 12 | eight_bits(immediate),
            Coding::ByteMask => eight_bits(immediate),
            Coding::FloatBits => {
                let byte = immediates::float(self.immediate as u64, self.lane.bytes());
                (size & 1) << 29 | eight_bits(byte.expect("a number that fits"))
            }
        }
    }
}
