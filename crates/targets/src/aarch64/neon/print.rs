//! NEON instructions in GNU syntax.

use std::fmt;

use super::constants::byte_mask;
use super::{Coding, Lane, Neon, Shape, Width};

fn letter(bytes: u8) -> char {
    ['b', 'h', 's', 'd', 'q'][bytes.ilog2() as usize]
}

/// A register of `bytes`, in lanes of `lane_bytes`.
fn vector(number: u32, bytes: u8, lane_bytes: u8) -> String {
    format!("v{number}.{}{}", bytes / lane_bytes, letter(lane_bytes))
}

impl Neon {
    fn operand(&self, shape: Shape, number: u32) -> String {
        let (lane, bytes) = (self.lane.bytes(), self.bytes());
        let scalar = |bytes| format!("{}{number}", letter(bytes));
        let lanes = |number: u32| format!("v{number}.{}", letter(lane));
        let list = |show: &dyn Fn(u32) -> String| {
            let numbers = number..number + shape.register_count() as u32;
            format!("{{{}}}", numbers.map(show).collect::<Vec<_>>().join(", "))
        };
        match shape {
            Shape::Same if self.width == Width::Scalar => scalar(lane),
            Shape::Wide if self.width == Width::Scalar => scalar(2 * lane),
            Shape::Same => vector(number, bytes, lane),
            Shape::Wide => vector(number, 16, 2 * lane),
            Shape::Paired => vector(number, bytes, 2 * lane),
            Shape::Bytes => vector(number, bytes, 1),
            Shape::Element => format!("{}[{}]", lanes(number), self.index.unwrap_or(0)),
            Shape::TargetElement => format!("{}[{}]", lanes(number), self.immediate),
            Shape::Lone => scalar(lane),
            Shape::LoneWide => scalar(2 * lane),
            Shape::Float(bytes) => scalar(bytes),
            Shape::General(8) => format!("x{number}"),
            Shape::GeneralLane if self.lane == Lane::D => format!("x{number}"),
            Shape::General(_) | Shape::GeneralLane => format!("w{number}"),
            Shape::List(_) => list(&|number| vector(number, bytes, lane)),
            Shape::Table(_) => list(&|number| vector(number, 16, 1)),
            Shape::Elements(_) => format!("{}[{}]", list(&lanes), self.immediate),
            Shape::Base => format!("[x{number}]"),
        }
    }

    fn tail(&self) -> String {
        let (immediate, shift) = (self.immediate, 8 * self.index.unwrap_or(0));
        match self.op.row().coding {
            Coding::Right | Coding::Left | Coding::ByteIndex | Coding::Rotation => {
                format!("#{immediate}")
            }
            Coding::WholeLane => format!("#{}", self.lane.bits()),
            Coding::Shifted if shift == 0 => format!("#{immediate}"),
            Coding::Shifted => format!("#{immediate}, lsl #{shift}"),
            Coding::ShiftedOverOnes => format!("#{immediate}, msl #{shift}"),
            Coding::ByteMask => format!("#{:#x}", byte_mask(immediate as u8)),
            Coding::FloatBits if self.lane == Lane::D => {
                format!("#{:e}", f64::from_bits(immediate as u64))
            }
            Coding::FloatBits => format!("#{:e}", f32::from_bits(immediate as u32)),
            _ => self.op.row().suffix.to_owned(),
        }
    }
}

/// Of an allocated instruction.
impl fmt::Display for Neon {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (row, numbers) = (self.op.row(), self.numbers());
        let fields = row.fields.iter().zip(&numbers);
        let mut operands: Vec<_> =
            fields.map(|(field, &number)| self.operand(field.0, number)).collect();
        if let Some((_, index)) = row.element_bits.zip(self.index) {
            operands[2] = match row.fields[2].0 {
                Shape::Bytes => format!("{}[{index}]", vector(numbers[2], self.lane.bytes(), 1)),
                _ => self.operand(Shape::Element, numbers[2]),
            };
        }
        operands.extend(Some(self.tail()).filter(|tail| !tail.is_empty()));
        let upper = if row.changes_size() && self.width == Width::Full { "2" } else { "" };
        write!(f, "{}{upper}\t{}", row.mnemonic(), operands.join(", "))
    }
}
