//! What a target gives the C compiler for GNU's nested functions and jumps between frames.
//!
//! A jump's buffer is gcc's: the frame pointer, the address to go on at and the stack pointer, and on
//! SPARC also `%i7`. Nothing else is saved, here or in the frame: a call that returns twice is taken
//! to overwrite all other registers. So a copy of the stack from before the call will do, as for
//! Ruby's continuations.

/// The start of the names of the routines that a target defines itself.
pub const OWN_PREFIX: &str = "__keel_";

/// Takes a buffer. It returns again after each jump.
pub const SAVE: &str = "__keel_save_place";
/// Takes a buffer.
pub const JUMP: &str = "__keel_jump_to_place";

#[derive(Clone, Debug)]
pub struct Support {
    /// Code that puts its own address in the register of the static chain, and jumps to the address
    /// that is stored after it.
    pub trampoline: [u32; 4],
    /// The routine that lets code run which has been written between two addresses.
    pub clear_cache: &'static str,
    /// Assembly that defines [`SAVE`] and [`JUMP`] as local symbols, and that routine unless libgcc has it.
    /// A jump leaves the variables in fixed registers as they are.
    pub routines: &'static str,
}
