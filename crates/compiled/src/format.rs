//! What the object and assembly writers need to know of a target.

use crate::UnwindStep;

/// The instruction set that an object file is marked with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    Aarch64,
    Sparc64,
}

/// A target's conventions for object files and assembly.
#[derive(Clone, Copy, Debug)]
pub struct ObjectFormat {
    pub architecture: Architecture,
    /// The directives with which an assembly file starts.
    pub prologue: &'static str,
    /// If debug information may hold a [`Fixup::ThreadDataOffset`](crate::Fixup::ThreadDataOffset):
    /// what stands before and after the symbol's name in assembly.
    pub thread_offset_syntax: Option<[&'static str; 2]>,
    /// The byte that fills the gaps between functions.
    pub code_padding: u8,
    /// Every instruction's length is a multiple of this.
    pub instruction_alignment: u8,
    /// Every saved register's offset is a multiple of this.
    pub save_slot_alignment: i8,
    pub return_address_register: u16,
    /// The rules that hold at a function's first instruction.
    pub entry_unwind: &'static [UnwindStep],
}
