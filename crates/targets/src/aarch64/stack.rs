//! The layout of the stack frame.
//!
//! ```text
//! incoming arguments                   incoming arguments
//! ------------------ frame address     ------------------
//! saved registers    <- x29            slots
//! slots                                saved registers    <- sp
//! dynamic allocations
//! outgoing arguments <- sp
//! ```
//!
//! A small frame without outgoing arguments has the second form, which the first store creates.

use keel_codegen::ReturnSigning;
use keel_codegen::emit::Output;
use keel_codegen::frame::{Frame, STACK_ALIGN};
use keel_codegen::mir::{Address, Anchor, PhysReg, Slot};
use smallvec::SmallVec;

use super::registers::{FRAME_POINTER, LINK, SP, is_vector};

/// How far any store can move the stack pointer, and a load move it back.
const STEP_LIMIT: i32 = 240;

/// One register or two that one instruction saves, and where, from the lowest of them all.
#[derive(Clone, Copy)]
pub struct Save {
    pub first: PhysReg,
    pub second: Option<PhysReg>,
    pub offset: i32,
}

pub struct Stack<'a> {
    frame: &'a Frame,
    pub has_frame_pointer: bool,
    /// The prologue signs the return address, and the epilogue checks it.
    pub signs: bool,
    is_dynamic: bool,
    pub saves: SmallVec<[Save; 10]>,
    /// From the frame address down to the saved registers, or zero if there are none.
    pub saves_depth: i32,
    /// From the frame address down to the stack pointer, after the prologue.
    pub depth: i32,
    slots_depth: i32,
    outgoing_size: i32,
}

impl<'a> Stack<'a> {
    pub fn new(output: &Output<'a>) -> Self {
        let (function, frame) = (output.function, output.frame);
        let has_frame_pointer = function.reserved.contains(FRAME_POINTER);
        let mut registers = SmallVec::<[PhysReg; 20]>::new();
        registers.extend(has_frame_pointer.then_some(FRAME_POINTER));
        registers.extend(
            (has_frame_pointer || frame.makes_calls || frame.saved.contains(LINK)).then_some(LINK),
        );
        registers.extend(frame.saved.iter().filter(|&register| register != LINK));
        let signs = match output.options.switches.sign_returns {
            ReturnSigning::Never => false,
            ReturnSigning::WhenSaved => registers.contains(&LINK),
            ReturnSigning::Always => true,
        };
        let mut saves = SmallVec::new();
        let mut saves_size = 0;
        for pair in registers
            .chunk_by(|&a, &b| is_vector(a) == is_vector(b))
            .flat_map(|class| class.chunks(2))
        {
            saves.push(Save { first: pair[0], second: pair.get(1).copied(), offset: saves_size });
            saves_size += 8 * pair.len() as i32;
        }
        let aligned = |size: i32| (size as u32).next_multiple_of(STACK_ALIGN) as i32;
        let (slots_size, outgoing_size) =
            (aligned(frame.slots_size as i32), aligned(function.outgoing_size as i32));
        let depth = aligned(saves_size) + slots_size + outgoing_size;
        let is_dynamic = function.dynamic_stack;
        let (saves_depth, slots_depth) =
            match depth <= STEP_LIMIT && saves_size > 0 && outgoing_size == 0 && !is_dynamic {
                true => (depth, slots_size),
                false => (aligned(saves_size), depth - outgoing_size),
            };
        Self {
            frame,
            has_frame_pointer,
            signs,
            is_dynamic,
            saves,
            saves_depth,
            depth,
            slots_depth,
            outgoing_size,
        }
    }

    /// From the frame address.
    pub fn slot_offset(&self, slot: Slot) -> i32 {
        self.frame.offsets[slot] as i32 - self.slots_depth
    }

    /// The register and the offset from it, for an address in the frame.
    pub fn resolve(&self, address: Address) -> Option<(PhysReg, i32)> {
        let from_frame_address = |offset: i32| match self.is_dynamic {
            true => (FRAME_POINTER, offset + self.saves_depth),
            false => (SP, offset + self.depth),
        };
        let (base, offset) = match address.anchor {
            Anchor::Slot(slot) => from_frame_address(self.slot_offset(slot)),
            Anchor::Incoming => from_frame_address(0),
            Anchor::Outgoing => (SP, 0),
            Anchor::Dynamic => (SP, self.outgoing_size),
            _ => return None,
        };
        Some((base, offset + address.displacement))
    }
}
