//! What a target says of its inline assembly: its constraint letters and its registers.

use keel_ir::Type;
use smallvec::SmallVec;

use super::Syntax;
use crate::instruction_info::RegisterFile;
use crate::mir::{PhysReg, RegClass, RegSet};

/// The registers that hold one operand together, in the order of its parts in memory.
pub type Tuple = SmallVec<[PhysReg; 4]>;

/// A register as assembly knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    pub whole: PhysReg,
    /// It is the second of two registers that the allocator treats as one.
    pub is_odd_half: bool,
}

impl From<PhysReg> for Register {
    fn from(whole: PhysReg) -> Self {
        Self { whole, is_odd_half: false }
    }
}

/// What a clobber or a register variable names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Named {
    Register(Register),
    /// This far below the top of a register stack.
    Stacked(usize),
    /// Something in which Keel keeps nothing: it can be clobbered, and holds no operand.
    Unused,
}

/// One thing that a constraint letter allows.
#[derive(Clone, Copy, Debug)]
pub enum Meaning {
    /// Any of these, which are of one class.
    Registers(RegSet),
    /// A place on the register stack: this one, or any.
    Stacked(Option<usize>),
    /// Memory whose address may have a displacement.
    Memory,
    /// Memory whose address is a register alone.
    BareMemory,
    Integer(fn(i64) -> bool),
    /// A floating-point or vector constant, by its bits.
    Bits(fn(u128, Type) -> bool),
    /// The address of a symbol or a label, even if a register is allowed too.
    Address,
    /// The same, if the symbol binds locally.
    LocalAddress,
    /// Any constant, if nothing else will do: the text may not link or assemble with it.
    AnyConstant,
    /// Registers that Keel does not have, by the name of their kind.
    Unsupported(&'static str),
}

pub struct Dialect {
    pub syntax: Syntax,
    /// They add to those of all targets. A letter with several meanings is listed with each.
    pub letters: &'static [(&'static str, Meaning)],
    /// As in [`keel_ir::CDetails::memory_constraints`]. Each means [`Meaning::BareMemory`].
    pub memory_letters: &'static [&'static str],
    pub named: fn(&str) -> Option<Named>,
    /// The target's code for the condition of a flag output, such as the `nz` of `@ccnz`.
    pub flag_condition: fn(&str) -> Option<u8>,
    /// The registers that a modifier can be applied to, if that is not all.
    pub modifier_registers: &'static [(u8, RegSet)],
    /// An operand's registers, from the first and their number, if it may start there.
    pub tuple: fn(PhysReg, usize) -> Option<Tuple>,
    pub file: &'static RegisterFile,
    /// Every register of [`RegClass::Float`], allocatable or not. All others hold integers.
    pub floats: RegSet,
    /// Those of [`keel_ir::CDetails::standing_registers`].
    pub standing: RegSet,
    /// The unallocatable registers that operands get when clobbers leave no others.
    pub last_resort: RegSet,
    /// Those that a module cannot fix: the emitter's own, and any that a function has to itself.
    pub unfixable: RegSet,
    /// Unless it is standing, it is allocatable in the functions that can do without it.
    pub frame_pointer: Option<PhysReg>,
    /// The registers that the allocator gives to no value of more than eight bytes.
    pub narrow: RegSet,
    /// How many values the register stack holds.
    pub stack_depth: usize,
    /// Whether an address can hold a symbol, or any 32-bit displacement from a register.
    pub has_wide_displacements: bool,
}

impl Dialect {
    pub(super) fn members(&self, class: RegClass) -> RegSet {
        if class == RegClass::Float { self.floats } else { !self.floats }
    }

    /// What a name stands for, with or without the prefix of the assembler's syntax.
    pub(super) fn look_up(&self, name: &str) -> Result<Named, String> {
        (self.named)(name.trim_start_matches(['%', '#']))
            .ok_or_else(|| format!("unknown register name '{name}' in an asm"))
    }

    pub(super) fn needed_frame_pointer(&self, register: PhysReg) -> String {
        let name = self.file.names[register.index()];
        format!("this asm cannot have '{name}', the function's frame pointer")
    }

    pub(super) fn is_managed(&self, register: Register) -> bool {
        !register.is_odd_half && self.file.order.iter().any(|it| it.contains(&register.whole))
    }
}
