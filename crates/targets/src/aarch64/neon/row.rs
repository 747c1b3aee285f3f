//! What a row of the NEON table says, and the families from which rows are made.

use keel_codegen::mir::Traits;
use keel_ir::Features;

use self::Shape::*;
use crate::aarch64::table::Speed;

/// How a register operand follows from the instruction's lanes and width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Same,
    /// As many lanes as fill half a register, each twice as wide.
    Wide,
    /// Half as many lanes, each twice as wide.
    Paired,
    Bytes,
    /// The lane that the instruction's index names.
    Element,
    /// The lane that its immediate names.
    TargetElement,
    /// A scalar of the lanes' size, or of twice that.
    Lone,
    LoneWide,
    /// A scalar of this many bytes.
    Float(u8),
    /// A general register of this many bytes.
    General(u8),
    /// A general register that holds a lane.
    GeneralLane,
    /// This many consecutive registers: whole, as a table of bytes, or one lane of each.
    List(u8),
    Table(u8),
    Elements(u8),
    /// A general register that holds an address.
    Base,
}

impl Shape {
    pub fn register_count(self) -> usize {
        match self {
            List(count) | Table(count) | Elements(count) => count.into(),
            _ => 1,
        }
    }

    pub fn follows_width(self) -> bool {
        matches!(self, Same | Paired | Bytes | List(_))
    }

    pub fn is_general(self) -> bool {
        matches!(self, General(_) | GeneralLane | Base)
    }
}

/// A register operand, and the lowest bit of its number.
pub type Field = (Shape, u8);

/// Where the size of the lanes goes, with the immediate or index if there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Coding {
    /// The bits already say it.
    Implied,
    Size,
    FloatSize,
    /// A shift by one to all bits of a lane, or by none to all but one.
    Right,
    Left,
    /// A shift by all bits of a lane, which only the text mentions.
    WholeLane,
    /// The lane that is read, or written; `TwoLanes` has both.
    SourceLane,
    TargetLane,
    TwoLanes,
    ByteIndex,
    Rotation,
    Structure,
    StructureLane,
    /// Eight bits. The index says by how many bytes they are shifted, over zeros or over ones.
    Shifted,
    ShiftedOverOnes,
    /// Eight bits, each of which stands for a byte.
    ByteMask,
    /// The bits of a floating-point number.
    FloatBits,
}

/// The arrangements that a row has: four bits, by lane size, for each `Width`.
pub mod arrangements {
    pub const SCALAR_H: u16 = 0x002;
    pub const SCALAR_S: u16 = 0x004;
    pub const SCALAR_D: u16 = 0x008;
    pub const SCALARS: u16 = 0x00f;
    pub const HALVES: u16 = 0x0f0;
    pub const B: u16 = 0x110;
    pub const H: u16 = 0x220;
    pub const S: u16 = 0x440;
    pub const D1: u16 = 0x080;
    pub const B16: u16 = 0x100;
    pub const S2: u16 = 0x040;
    pub const S4: u16 = 0x400;
    pub const D2: u16 = 0x800;
    pub const BHS: u16 = B | H | S;
    pub const BHSD: u16 = BHS | D2;
    /// For rows whose operands do not follow the width.
    pub const ANY_LANE: u16 = BHSD & !HALVES;
    /// Every vector, and a lone doubleword.
    pub const VECTORS: u16 = BHSD | SCALAR_D;
    pub const ALL: u16 = BHSD | SCALARS;
    pub const NARROW: u16 = ALL & !(D2 | SCALAR_D);
    pub const DOUBLING: u16 = H | S | SCALAR_H | SCALAR_S;
    pub const FLOAT_VECTORS: u16 = S | D2;
    pub const FLOAT_SCALARS: u16 = SCALAR_S | SCALAR_D;
    pub const FLOATS: u16 = FLOAT_VECTORS | FLOAT_SCALARS;
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// The mnemonic, and after a dot what sets it apart from other rows with that mnemonic.
    pub name: &'static str,
    pub bits: u32,
    pub scalar_bits: u32,
    /// Of the form whose last operand is one lane for all, if there is one.
    pub element_bits: Option<u32>,
    pub fields: &'static [Field],
    pub coding: Coding,
    pub arrangements: u16,
    /// Text after the operands, which the bits imply.
    pub suffix: &'static str,
    /// Whether it also reads its destination.
    pub accumulates: bool,
    pub traits: Traits,
    pub speed: Speed,
    pub needs: Features,
}

/// What most scalar forms have in addition to the bits of their vector form.
const SCALAR: u32 = 0x5000_0000;

pub const fn row(name: &'static str, bits: u32, fields: &'static [Field], set: u16) -> Row {
    Row {
        name,
        bits,
        scalar_bits: bits | SCALAR,
        element_bits: None,
        fields,
        coding: Coding::Size,
        arrangements: set,
        suffix: "",
        accumulates: false,
        traits: Traits::empty(),
        speed: Speed::Vector,
        needs: Features::NONE,
    }
}

pub const ONE: &[Field] = &[(Same, 0)];
pub const TWO: &[Field] = &[(Same, 0), (Same, 5)];
pub const THREE: &[Field] = &[(Same, 0), (Same, 5), (Same, 16)];
pub const FOUR: &[Field] = &[(Same, 0), (Same, 5), (Same, 16), (Same, 10)];
pub const LONG: &[Field] = &[(Wide, 0), (Same, 5)];
pub const NARROWING: &[Field] = &[(Same, 0), (Wide, 5)];

pub const fn unary(name: &'static str, bits: u32, set: u16) -> Row {
    row(name, bits, TWO, set)
}

pub const fn binary(name: &'static str, bits: u32, set: u16) -> Row {
    row(name, bits, THREE, set)
}

pub const fn logical(name: &'static str, bits: u32) -> Row {
    binary(name, bits, arrangements::B).coded(Coding::Implied)
}

pub const fn long(name: &'static str, bits: u32, set: u16) -> Row {
    row(name, bits, &[(Wide, 0), (Same, 5), (Same, 16)], set)
}

pub const fn wide(name: &'static str, bits: u32) -> Row {
    row(name, bits, &[(Wide, 0), (Wide, 5), (Same, 16)], arrangements::BHS)
}

pub const fn high_half(name: &'static str, bits: u32) -> Row {
    row(name, bits, &[(Same, 0), (Wide, 5), (Wide, 16)], arrangements::BHS)
}

pub const fn paired(name: &'static str, bits: u32) -> Row {
    row(name, bits, &[(Paired, 0), (Same, 5)], arrangements::BHS)
}

pub const fn across(name: &'static str, bits: u32, set: u16) -> Row {
    row(name, bits, &[(Lone, 0), (Same, 5)], set).timed(Speed::VectorSlow)
}

pub const fn right(name: &'static str, bits: u32) -> Row {
    unary(name, bits, arrangements::VECTORS).coded(Coding::Right)
}

pub const fn left(name: &'static str, bits: u32, set: u16) -> Row {
    unary(name, bits, set).coded(Coding::Left)
}

pub const fn right_narrow(name: &'static str, bits: u32, set: u16) -> Row {
    row(name, bits, NARROWING, set).coded(Coding::Right)
}

pub const fn float_unary(name: &'static str, bits: u32) -> Row {
    unary(name, bits, arrangements::FLOATS).floating()
}

pub const fn float_binary(name: &'static str, bits: u32) -> Row {
    binary(name, bits, arrangements::FLOATS).floating()
}

pub const fn fixed_point(name: &'static str, bits: u32) -> Row {
    float_unary(name, bits).coded(Coding::Right)
}

pub const fn constant(name: &'static str, bits: u32, set: u16, coding: Coding) -> Row {
    row(name, bits, ONE, set).coded(coding)
}

/// An instruction of one arrangement.
pub const fn special(name: &'static str, bits: u32, fields: &'static [Field], set: u16) -> Row {
    Row { scalar_bits: bits, ..row(name, bits, fields, set).coded(Coding::Implied) }
}

pub const fn load(name: &'static str, bits: u32, fields: &'static [Field], set: u16) -> Row {
    let row = row(name, bits, fields, set).coded(Coding::Structure);
    Row { traits: Traits::LOADS, speed: Speed::StructureLoad, ..row }
}

pub const fn store(name: &'static str, bits: u32, fields: &'static [Field], set: u16) -> Row {
    Row { traits: Traits::STORES, speed: Speed::Store, ..load(name, bits, fields, set) }
}

pub const fn load_lane(name: &'static str, bits: u32, fields: &'static [Field]) -> Row {
    load(name, bits, fields, arrangements::ANY_LANE).coded(Coding::StructureLane).accumulating()
}

pub const fn store_lane(name: &'static str, bits: u32, fields: &'static [Field]) -> Row {
    store(name, bits, fields, arrangements::ANY_LANE).coded(Coding::StructureLane)
}

impl Row {
    pub const fn coded(self, coding: Coding) -> Self {
        Self { coding, ..self }
    }

    pub const fn timed(self, speed: Speed) -> Self {
        Self { speed, ..self }
    }

    pub const fn floating(self) -> Self {
        self.coded(Coding::FloatSize).timed(Speed::Float)
    }

    /// A multiplication, with the bits of its form by element.
    pub const fn multiplying(self, element_bits: u32) -> Self {
        Self { element_bits: Some(element_bits), speed: Speed::VectorSlow, ..self }
    }

    pub const fn accumulating(self) -> Self {
        Self { accumulates: true, ..self }
    }

    pub const fn scalar(self, scalar_bits: u32) -> Self {
        Self { scalar_bits, ..self }
    }

    pub const fn only(self, arrangements: u16) -> Self {
        Self { arrangements, ..self }
    }

    pub const fn followed_by(self, suffix: &'static str) -> Self {
        Self { suffix, ..self }
    }

    pub const fn needing(self, needs: Features) -> Self {
        Self { needs, ..self }
    }

    pub fn mnemonic(&self) -> &'static str {
        self.name.split_once('.').map_or(self.name, |(mnemonic, _)| mnemonic)
    }

    pub fn has_result(&self) -> bool {
        !self.traits.contains(Traits::STORES)
    }

    /// Whether it means nothing without the index of a lane or a constant's bits.
    pub fn takes_index(&self) -> bool {
        self.fields.len() == 1 || self.fields.iter().any(|field| field.0 == Element)
    }

    pub fn follows_width(&self) -> bool {
        self.fields.iter().any(|field| field.0.follows_width())
    }

    /// Whether its lanes change size, so that its full width means the upper half of a register.
    pub fn changes_size(&self) -> bool {
        self.fields.iter().any(|field| field.0 == Wide)
    }

    pub fn is_narrowing(&self) -> bool {
        self.changes_size() && self.fields[0].0 == Same
    }
}
