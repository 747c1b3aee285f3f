//! One machine instruction, and a sequence of them.
//!
//! An instruction carries everything that the target-independent passes ask of it, so they never
//! consult a target's instruction table.

use std::ops::Range;

use keel_ir::{Label, Location, RestrictScope, Symbol};

use super::{Literal, Operand, Reg, RegSet, Slot, Table};

/// A row of a target's instruction table, or one of the operations that every target shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Opcode(pub u16);

impl Opcode {
    /// Copies its second operand to its first.
    pub const COPY: Self = Self(0);
    /// Defines its operands and takes no space: incoming arguments and undefined values.
    pub const DEFINE: Self = Self(1);
    /// Uses its operands and takes no space.
    pub const KEEP_ALIVE: Self = Self(2);
    /// Goes to the block's only successor.
    pub const JUMP: Self = Self(3);
    /// Ends a block whose end is never reached.
    pub const UNREACHABLE: Self = Self(4);
    /// Goes to the second successor if the block's last call unwinds, else to the first.
    pub const CHECK_UNWIND: Self = Self(5);
    /// Loads the exception that a landing pad left at the instruction's address.
    pub const EXCEPTION: Self = Self(6);
    /// Targets number their instructions from here.
    pub const FIRST_OF_TARGET: u16 = 7;

    pub fn is_shared(self) -> bool {
        self.0 < Self::FIRST_OF_TARGET
    }
}

bitflags::bitflags! {
    /// What the target-independent passes know of an instruction.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u16 {
        const LOADS = 1;
        const STORES = 1 << 1;
        const READS_FLAGS = 1 << 2;
        const WRITES_FLAGS = 1 << 3;
        /// Keeps its order with every memory access and every other ordered instruction.
        const ORDERED = 1 << 4;
        /// Nothing moves across it, because it touches state that its operands do not show.
        const BARRIER = 1 << 5;
        /// Overwrites the registers that a call may overwrite.
        const CALL = 1 << 6;
        /// The result (operand 0) and first input (operand 1) must share a register. The allocator
        /// copies the input if they do not, so the other inputs are late uses, unless they commute.
        const TIED = 1 << 7;
        /// Operands 1 and 2 may change places.
        const COMMUTES = 1 << 8;
        /// Has no inputs and no effect, so it can be repeated in place of a reload.
        const REMATERIALIZABLE = 1 << 9;
        /// A terminator that goes to the first successor if its condition holds, else to the second.
        const BRANCH = 1 << 10;
        /// A terminator that returns or makes a tail call. The epilogue goes before it.
        const LEAVES = 1 << 11;
        /// Of those, one that returns.
        const RETURNS = 1 << 12;
        /// A terminator that jumps to an address in a register or in memory.
        const INDIRECT = 1 << 13;
        /// A store or a reload that the allocator added. Its only operand is the register.
        const SPILL = 1 << 14;
        /// Its immediate is the number of one of the function's statements of inline assembly.
        const INLINE_ASM = 1 << 15;
    }
}

/// The part of an address that is known only once the frame or the program is laid out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Anchor {
    #[default]
    None,
    Slot(Slot),
    /// The start of the stack arguments that this function received.
    Incoming,
    /// The start of the stack arguments of the calls that this function makes.
    Outgoing,
    /// The first byte above the outgoing arguments, where a dynamic allocation begins.
    Dynamic,
    /// A symbol, and the target's number for the way to reach it.
    Symbol(Symbol, u8),
    /// The target's number for a routine of the run-time library, and for the way to reach it.
    Runtime(u8, u8),
    Literal(Literal),
    Table(Table),
    Label(Label),
}

impl Anchor {
    pub fn is_in_frame(self) -> bool {
        matches!(self, Self::Slot(_) | Self::Incoming | Self::Outgoing | Self::Dynamic)
    }
}

/// `anchor + displacement + base + index * scale`. The registers are among the operands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Address {
    pub anchor: Anchor,
    pub displacement: i32,
    pub has_base: bool,
    /// Zero if there is no index.
    pub scale: u8,
}

impl Address {
    pub fn at(anchor: Anchor, displacement: i32) -> Self {
        Self { anchor, displacement, has_base: false, scale: 0 }
    }

    pub fn register_count(self) -> usize {
        usize::from(self.has_base) + usize::from(self.scale != 0)
    }
}

/// One machine instruction. Its operands are in the [`Code`] that holds it.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub opcode: Opcode,
    pub traits: Traits,
    /// The width of the operation in bytes.
    pub size: u8,
    /// The target's code for which operands are registers, memory or immediates.
    pub form: u8,
    /// The target's code for a condition.
    pub condition: u8,
    operand_count: u8,
    first_operand: u32,
    pub immediate: i64,
    pub address: Address,
    /// The `restrict` pointer that its memory access is based on, if that is known.
    pub scope: RestrictScope,
    pub location: Location,
    /// For debug information: the values that it defines. Zero says nothing.
    pub(crate) tag: u32,
}

impl Inst {
    pub fn new(opcode: Opcode, traits: Traits, size: u8) -> Self {
        Self {
            opcode,
            traits,
            size,
            form: 0,
            condition: 0,
            operand_count: 0,
            first_operand: 0,
            immediate: 0,
            address: Address::default(),
            scope: RestrictScope::default(),
            location: Location::default(),
            tag: 0,
        }
    }

    pub(crate) fn tagged(self, tag: u32) -> Inst {
        Inst { tag, ..self }
    }

    /// One of the operations that every target shares.
    pub fn shared(opcode: Opcode) -> Self {
        Self::new(opcode, Traits::empty(), 0)
    }

    /// Whether it has any of these traits.
    pub fn is(&self, traits: Traits) -> bool {
        self.traits.intersects(traits)
    }

    /// Where its operands are in [`Code::operands`].
    pub fn operand_range(&self) -> Range<usize> {
        let first = self.first_operand as usize;
        first..first + usize::from(self.operand_count)
    }
}

/// Instructions and their operands.
#[derive(Clone, Debug, Default)]
pub struct Code {
    pub insts: Vec<Inst>,
    /// Instructions may be reordered or dropped without touching this.
    pub operands: Vec<Operand>,
    /// Stamped on the instructions that are added.
    pub location: Location,
}

impl Code {
    pub fn clear(&mut self) {
        self.insts.clear();
        self.operands.clear();
        self.location = Location::default();
    }

    pub fn push(&mut self, inst: Inst, operands: &[Operand]) {
        let inst = self.attach(Inst { location: self.location, ..inst }, operands);
        self.insts.push(inst);
    }

    /// Gives an instruction its operands without adding it to the sequence.
    pub fn attach(&mut self, inst: Inst, operands: &[Operand]) -> Inst {
        let operand_count = operands.len().try_into().expect("at most 255 operands");
        let first_operand = self.operands.len() as u32;
        self.operands.extend(operands.iter().copied());
        Inst { operand_count, first_operand, ..inst }
    }

    /// The same instruction with operands of its own.
    pub fn duplicate(&mut self, inst: &Inst) -> Inst {
        let first_operand = self.operands.len() as u32;
        self.operands.extend_from_within(inst.operand_range());
        Inst { first_operand, ..*inst }
    }

    /// The registers that an allocated instruction names as its results.
    pub fn written_by(&self, inst: &Inst) -> RegSet {
        self.operands(inst)
            .iter()
            .filter(|operand| operand.is_def())
            .map(|operand| operand.physical())
            .collect()
    }

    /// The registers that an allocated instruction reads.
    pub fn read_by(&self, inst: &Inst) -> RegSet {
        self.operands(inst)
            .iter()
            .filter(|operand| operand.is_use())
            .map(|operand| operand.physical())
            .collect()
    }

    pub fn push_copy(&mut self, to: impl Into<Reg>, from: impl Into<Reg>, size: u8) {
        let copy = Inst::new(Opcode::COPY, Traits::empty(), size);
        self.push(copy, &[Operand::write(to), Operand::read(from)]);
    }

    pub fn operands(&self, inst: &Inst) -> &[Operand] {
        &self.operands[inst.operand_range()]
    }
}
