//! What a target gives the C compiler for GNU's nested functions and jumps between frames.
//!
//! A jump's buffer is gcc's: the frame pointer, the address to go on at and the stack pointer, and on
//! SPARC also `%i7`. gcc's code expects nothing of other registers there, but ours wants those that
//! calls keep. So [`SAVE`] stores them elsewhere, puts that address in place of the frame pointer,
//! and has the jump go on at code that loads them.

use crate::FixedRegister;

/// The start of the names of the routines that a target defines itself.
pub const OWN_PREFIX: &str = "__keel_";

/// Takes a buffer, and [`SAVED_BYTES`] of memory. Returns 0, and after each jump 1.
pub const SAVE: &str = "__keel_save_place";
/// Takes a buffer.
pub const JUMP: &str = "__keel_jump_to_place";

pub const SAVED_BYTES: u64 = 160;

#[derive(Clone, Debug)]
pub struct Support {
    /// Code that puts its own address in the register of the static chain, and jumps to the address
    /// that is stored after it.
    pub trampoline: [u32; 4],
    /// The routine that lets code run which has been written between two addresses.
    pub clear_cache: &'static str,
    /// Assembly that defines [`SAVE`] and [`JUMP`] as local symbols, and that routine unless libgcc has it.
    /// A jump leaves the variables in fixed registers as they are.
    pub routines: fn(fixed: &[FixedRegister], has_float_registers: bool) -> String,
}
