//! The layout of the stack frame.
//!
//! ```text
//! incoming arguments
//! ------------------ the frame address, aligned to 16
//! return address
//! saved rbp          <- rbp, if there is a frame pointer
//! saved registers
//! slots
//! dynamic allocations
//! outgoing arguments <- rsp, unless the slots lie in the red zone below it
//! ```

use keel_codegen::Error;
use keel_codegen::emit::Output;
use keel_codegen::frame::{Frame, STACK_ALIGN};
use keel_codegen::mir::{Anchor, PhysReg, Slot};
use smallvec::SmallVec;

use super::instruction::Mem;
use super::registers::{RBP, RSP};

/// Signal handlers leave this many bytes below the stack pointer alone.
const RED_ZONE: i32 = 128;

pub struct Stack<'a> {
    frame: &'a Frame,
    pub has_frame_pointer: bool,
    /// The stack pointer is at no fixed distance from the frame address.
    pub is_dynamic: bool,
    /// In the order in which they are pushed, the frame pointer included.
    pub pushed: SmallVec<[PhysReg; 6]>,
    /// How far the prologue lowers the stack pointer after that.
    pub adjustment: i32,
    outgoing_size: i32,
    /// From the frame address down to the first slot.
    slots_depth: i32,
}

impl<'a> Stack<'a> {
    pub fn new(output: &Output<'a>) -> Result<Self, Error> {
        let (function, frame) = (output.function, output.frame);
        output.check_frame_size()?;
        let has_frame_pointer = function.reserved.contains(RBP);
        let pushed: SmallVec<_> =
            has_frame_pointer.then_some(RBP).into_iter().chain(frame.saved.iter()).collect();
        let is_dynamic = function.dynamic_stack;
        let is_leaf = !frame.makes_calls && !is_dynamic;
        let align = if is_leaf { frame.slots_align.max(8) } else { STACK_ALIGN };
        let pushed_size = 8 * (1 + pushed.len() as u32);
        let slots_depth = (pushed_size + frame.slots_size as u32).next_multiple_of(align) as i32;
        let outgoing_size = function.outgoing_size.next_multiple_of(STACK_ALIGN) as i32;
        let mut adjustment = slots_depth + outgoing_size - pushed_size as i32;
        // Inline assembly may push or call.
        let has_red_zone = output.options.switches.red_zone && function.statements.is_empty();
        if is_leaf && has_red_zone && adjustment <= RED_ZONE {
            adjustment = 0;
        }
        Ok(Self {
            frame,
            has_frame_pointer,
            is_dynamic,
            pushed,
            adjustment,
            outgoing_size,
            slots_depth,
        })
    }

    /// From the frame address down to the stack pointer, after the prologue.
    pub fn depth(&self) -> i32 {
        8 * (1 + self.pushed.len() as i32) + self.adjustment
    }

    /// From the frame address.
    pub fn slot_offset(&self, slot: Slot) -> i32 {
        self.frame.offsets[slot] as i32 - self.slots_depth
    }

    /// The same memory, in terms of the stack pointer or the frame pointer.
    pub fn resolve(&self, mem: Mem) -> Mem {
        self.resolve_from(mem, self.is_dynamic)
    }

    /// The same for inline assembly, which may push while a frame pointer keeps its operands right.
    pub fn resolve_for_asm(&self, mem: Mem) -> Mem {
        self.resolve_from(mem, self.has_frame_pointer)
    }

    fn resolve_from(&self, mem: Mem, uses_frame_pointer: bool) -> Mem {
        let from_frame_address = |offset: i32| {
            if uses_frame_pointer { (RBP, offset + 16) } else { (RSP, offset + self.depth()) }
        };
        let (base, offset) = match mem.anchor {
            Anchor::Slot(slot) => from_frame_address(self.slot_offset(slot)),
            Anchor::Incoming => from_frame_address(0),
            Anchor::Outgoing => (RSP, 0),
            Anchor::Dynamic => (RSP, self.outgoing_size),
            _ => return mem,
        };
        Mem { anchor: Anchor::None, base: Some(base.into()), ..mem.plus(offset) }
    }
}
