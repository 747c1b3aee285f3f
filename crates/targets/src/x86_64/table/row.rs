//! What the table says of an instruction.

use keel_codegen::mir::Traits;
use keel_ir::Features;

/// What an instruction does with its destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Modify,
}

/// The kind of register that an operand names, and how many bytes it has as memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    /// A general register of the instruction's size.
    Sized,
    General(u8),
    /// An SSE register holding a scalar of the instruction's size.
    Scalar,
    Xmm(u8),
    /// A general register of four bytes or more, of which only these bytes count.
    Lane(u8),
    /// This fraction of a vector of the instruction's size: one for all of it, two for half.
    Vector(u8),
}

impl Width {
    pub fn bytes(self, size: u8) -> u8 {
        match self {
            Self::Sized | Self::Scalar => size,
            Self::General(bytes) | Self::Xmm(bytes) | Self::Lane(bytes) => bytes,
            Self::Vector(divisor) => size / divisor,
        }
    }

    /// The size by which its register is named.
    pub fn register_bytes(self, size: u8) -> u8 {
        if let Self::Lane(bytes) = self { bytes.max(4) } else { self.bytes(size) }
    }

    pub fn is_general(self) -> bool {
        matches!(self, Self::Sized | Self::General(_) | Self::Lane(_))
    }
}

/// How the instruction's size shows in its bytes and its name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sizing {
    Unsized,
    /// By the operand-size prefix, `REX.W` or the opcode below; `b`, `w`, `l` or `q`.
    Integer,
    /// By the prefix `F3` or `F2`; `s` or `d`.
    ScalarFloat,
    /// By no prefix or `66`; `s` or `d`.
    PackedFloat,
    /// By `REX.W`; `d` or `q`.
    Transfer,
    /// Under VEX by `x` or `y`, since the destination does not tell.
    Narrowing,
}

/// Whether an instruction is encoded with a VEX prefix. Then a modified destination is two
/// registers, and memory needs no alignment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Vex {
    Never,
    /// In a function that has AVX.
    Optional,
    Always,
}

/// What a register beyond the destination and the source is for. It is as wide as the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    None,
    /// An input that Intel's syntax names before the source.
    Middle,
    /// A second result, in that same place.
    Result,
    /// An input that it names after the source.
    Last,
    /// An input that is `xmm0`, or under VEX is named in an immediate.
    Selector,
}

/// An opcode's high byte is its map: `0x0f`, or `0x38` or `0x3a` for those after `0x0f`. A `u8`
/// beside one is a digit for the register field.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    /// One of the eight classic operations, in all forms.
    Arithmetic(u8),
    Move,
    Test,
    /// By an immediate, or by `cl` if there is no source.
    Shift(u8),
    /// The only operand is a register or memory.
    Unary(u16, u8),
    /// The destination is a register.
    ToReg(u16),
    /// The same, followed by an immediate. The opcode two above takes a short one.
    ToRegImmediate(u16),
    /// The source is a register.
    FromReg(u16),
    /// The opcodes that load and store.
    Either(u16, u16),
    /// A register is shifted by the immediate.
    ShiftLanes(u16, u8),
    /// The destination is in the VEX prefix.
    ToPrefix(u16, u8),
    /// Like `ToReg`, with one opcode for SSE and one for VEX.
    Blend(u16, u16),
    /// Like `ToReg`. The condition holds an [`Addend`](crate::x86_64::instruction::Addend).
    Fused(u16),
    /// The index of the address is a vector, as wide as the source.
    Gather(u16),
    /// The register is added to the opcode.
    PlusReg(u16),
    /// The destination is an address, given by its distance.
    Direct(u8),
    Bytes(&'static [u8]),
    /// Two bytes. The immediate, which names a register of the x87 stack, is added to the second.
    PlusDepth(u8, u8),
    /// Stands for several instructions, which the emitter supplies.
    Pseudo,
}

impl Encoding {
    pub fn has_register_destination(self) -> bool {
        use Encoding::*;
        matches!(
            self,
            ToReg(_) | ToRegImmediate(_) | ToPrefix(..) | Blend(..) | Fused(_) | Gather(_)
        )
    }
}

/// Which kinds an instruction's register-or-memory operand may be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Memory {
    Allowed,
    Never,
    Always,
    /// Always an address, which is not accessed.
    AddressOnly,
}

/// Instructions that the machine model times alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Speed {
    Move,
    Simple,
    Multiply,
    Divide,
    FloatSimple,
    FloatAdd,
    FloatMultiply,
    FloatDivide,
    Convert,
    VectorSimple,
    VectorMultiply,
    /// Several micro-operations.
    VectorSlow,
    Shuffle,
    /// Between the halves of a vector, or to or from a general register.
    Crossing,
    Gather,
    Control,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Without condition and size.
    pub mnemonic: &'static str,
    /// What the IR calls it, or nothing if only selection chooses it.
    pub name: &'static str,
    /// What it takes beyond the baseline, and what more at a size of 32 bytes.
    pub needs: [Features; 2],
    pub encoding: Encoding,
    pub vex: Vex,
    /// It always has the `W` bit.
    pub is_wide: bool,
    /// A byte of immediate comes last.
    pub has_immediate: bool,
    pub extra: Extra,
    /// A prefix byte that is always there, or zero.
    pub prefix: u8,
    pub sizing: Sizing,
    /// The sizes that it comes in, as a set of bits.
    pub sizes: u8,
    pub access: Access,
    pub destination: Width,
    pub source: Width,
    pub memory: Memory,
    /// A condition is added to its opcode and its name.
    pub conditional: bool,
    /// GNU syntax names the destination first.
    pub reversed: bool,
    /// It keeps part of its destination, and so waits for the register's last writer.
    pub merges: bool,
    pub traits: Traits,
    pub speed: Speed,
}

impl Row {
    pub fn needs_at(&self, size: u8) -> Features {
        if size == 32 { self.needs[0].with(self.needs[1]) } else { self.needs[0] }
    }

    /// Whether a modified destination is two registers in a function with or without AVX.
    #[inline]
    pub fn is_untied(&self, has_avx: bool) -> bool {
        self.is_vex(has_avx) && matches!(self.extra, Extra::None | Extra::Selector)
    }

    #[inline]
    pub fn is_vex(&self, has_avx: bool) -> bool {
        self.vex == Vex::Always || self.vex == Vex::Optional && has_avx
    }
}
