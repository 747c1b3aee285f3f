//! The layout of the stack frame. `%sp` and `%fp` hold their addresses minus the bias.
//!
//! ```text
//! incoming argument slots
//! the caller's window save area
//! ------------------ the frame address, aligned to 16    <- %fp
//! slots
//! dynamic allocations
//! outgoing argument slots, at least six
//! window save area                                       <- %sp
//! ```
//!
//! A function without a window has no `%fp` of its own and no outgoing arguments, and moves `%sp`
//! only if it has slots.

use keel_codegen::frame::{FRAME_LIMIT, Frame, STACK_ALIGN};
use keel_codegen::mir::{Anchor, Function, PhysReg, Slot};

use super::abi::SLOT_BYTES;
use super::instruction::fits_immediate;
use super::registers::{FP, OUTS, SP};

pub const BIAS: i32 = 2047;
/// Where the kernel stores the sixteen local and in registers when it needs their window.
const WINDOW_BYTES: i64 = 128;

pub struct Stack<'a> {
    frame: &'a Frame,
    pub has_window: bool,
    is_dynamic: bool,
    /// How far the prologue lowers `%sp`.
    pub size: i64,
    /// The bytes from `%sp` up to the first slot, before any dynamic allocation.
    slots_start: i64,
}

impl<'a> Stack<'a> {
    /// A function that reserves `%fp` has a window.
    pub fn new(function: &Function, frame: &'a Frame) -> Stack<'a> {
        let has_window = function.reserved.contains(FP);
        let aligned =
            |bytes: u64| bytes.min(FRAME_LIMIT).next_multiple_of(STACK_ALIGN.into()) as i64;
        let outgoing =
            if has_window { function.outgoing_size.max(OUTS.len() as u32 * SLOT_BYTES) } else { 0 };
        let slots_start = WINDOW_BYTES + aligned(outgoing.into());
        let size = if has_window || frame.slots_size > 0 {
            slots_start + aligned(frame.slots_size)
        } else {
            0
        };
        Stack { frame, has_window, is_dynamic: function.dynamic_stack, size, slots_start }
    }

    /// From the frame address.
    pub fn slot_offset(&self, slot: Slot) -> i64 {
        self.slots_start + self.frame.offsets[slot].min(FRAME_LIMIT) as i64 - self.size
    }

    /// A place in the frame as a register and an offset, which may be too large for an instruction.
    pub fn resolve(&self, anchor: Anchor, offset: i64) -> (PhysReg, i64) {
        let from_sp = i64::from(BIAS)
            + offset
            + match anchor {
                Anchor::Slot(slot) => {
                    self.slots_start + self.frame.offsets[slot].min(FRAME_LIMIT) as i64
                }
                Anchor::Incoming => self.size + WINDOW_BYTES,
                Anchor::Outgoing => WINDOW_BYTES,
                _ => self.slots_start,
            };
        let moves_with_sp = matches!(anchor, Anchor::Outgoing | Anchor::Dynamic);
        let needs_fp =
            self.has_window && !moves_with_sp && (self.is_dynamic || !fits_immediate(from_sp));
        if needs_fp { (FP, from_sp - self.size) } else { (SP, from_sp) }
    }
}
