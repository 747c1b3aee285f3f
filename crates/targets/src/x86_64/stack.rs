//! The layout of the stack frame.
//!
//! ```text
//! incoming arguments
//! ------------------ the frame address, aligned to 16
//! return address
//! saved rbp          <- rbp, if there is a frame pointer
//! saved registers
//! saved vector registers
//! a gap, if the function realigns the stack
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
use super::registers::{R11, RBP, RSP, is_xmm};

/// Signal handlers leave this many bytes below the stack pointer alone.
const RED_ZONE: i32 = 128;

const SAVED_VECTOR_BYTES: u32 = 16;

pub struct Stack<'a> {
    frame: &'a Frame,
    pub has_frame_pointer: bool,
    /// The stack pointer moves after the prologue.
    pub is_dynamic: bool,
    /// If the prologue aligns the stack pointer: the register that then leads to the slots.
    pub aligned_base: Option<PhysReg>,
    /// Each with its distance from the frame address.
    pub saved_vectors: Vec<(PhysReg, i32)>,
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
        let needs_frame = has_frame_pointer || frame.slots_size > 0 || function.outgoing_size > 0;
        if function.is_naked && needs_frame {
            return Err(output.refuse("a naked function has no frame, but this one needs one"));
        }
        if frame.is_probed && function.fixed.contains(R11) {
            return Err(
                output.refuse("probing the stack needs the register 'r11', which is set aside")
            );
        }
        let pointers = has_frame_pointer.then_some(RBP).into_iter().chain(function.base_pointer);
        let pushed: SmallVec<_> =
            pointers.chain(frame.saved.iter().filter(|&it| !is_xmm(it))).collect();
        let is_dynamic = function.dynamic_stack;
        let is_leaf = !frame.makes_calls && !is_dynamic || function.is_naked;
        let align = if is_leaf { frame.slots_align.max(8) } else { STACK_ALIGN };
        let pushed_size = 8 * (1 + pushed.len() as u32);
        let mut saves_depth = pushed_size;
        let mut saved_vectors = Vec::new();
        for register in frame.saved.iter().filter(|&it| is_xmm(it)) {
            saves_depth = saves_depth.next_multiple_of(SAVED_VECTOR_BYTES) + SAVED_VECTOR_BYTES;
            saved_vectors.push((register, -(saves_depth as i32)));
        }
        let slots_depth = (saves_depth + frame.slots_size as u32).next_multiple_of(align) as i32;
        let aligned_base = (function.realigns_stack && align == STACK_ALIGN)
            .then(|| function.base_pointer.unwrap_or(RSP));
        let outgoing_size = function.outgoing_size.next_multiple_of(STACK_ALIGN) as i32;
        let mut adjustment = slots_depth + outgoing_size - pushed_size as i32;
        // Inline assembly may push or call, and Microsoft's convention has no red zone.
        let has_red_zone = output.options.switches.red_zone
            && function.statements.is_empty()
            && function.also_kept.is_empty()
            && aligned_base.is_none();
        if is_leaf && has_red_zone && adjustment <= RED_ZONE {
            adjustment = 0;
        }
        Ok(Self {
            frame,
            has_frame_pointer,
            is_dynamic,
            aligned_base,
            saved_vectors,
            pushed,
            adjustment,
            outgoing_size,
            slots_depth,
        })
    }

    /// From the frame address down to the stack pointer, after the prologue and without the gap.
    pub fn depth(&self) -> i32 {
        8 * (1 + self.pushed.len() as i32) + self.adjustment
    }

    /// From the frame address.
    pub fn slot_offset(&self, slot: Slot) -> i32 {
        self.frame.offsets[slot] as i32 - self.slots_depth
    }

    /// The same memory, in terms of the stack pointer or the frame pointer.
    pub fn resolve(&self, mem: Mem) -> Mem {
        self.resolve_from(mem, self.is_dynamic || self.aligned_base.is_some())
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
            Anchor::Slot(slot) => match self.aligned_base {
                Some(base) => (base, self.slot_offset(slot) + self.depth()),
                None => from_frame_address(self.slot_offset(slot)),
            },
            Anchor::Incoming => from_frame_address(0),
            Anchor::Outgoing => (RSP, 0),
            Anchor::Dynamic => (RSP, self.outgoing_size),
            _ => return mem,
        };
        Mem { anchor: Anchor::None, base: Some(base.into()), ..mem.plus(offset) }
    }
}
