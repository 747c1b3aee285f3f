//! What a function's frame holds, and on which paths it exists.
//!
//! The frame is *shrink-wrapped*: it is set up only on the way to a block that needs it, so that an
//! early exit saves and restores nothing. Once set up it stays until the function is left.

mod sink;

use cranelift_entity::{EntityRef, SecondaryMap};
use keel_ir::PROBE_STEP;

use crate::instruction_info::RegisterFile;
use crate::mir::{Block, Function, Inst, Operand, RegSet, Slot, Traits};
use crate::{Options, ReturnSigning};

/// The stack's alignment at calls, on every target. A slot that needs more gets room to be aligned
/// at run time.
pub const STACK_ALIGN: u32 = 16;

/// The most bytes in a frame, and in an offset from one of its slots: their sum must fit a
/// displacement.
pub const FRAME_LIMIT: u64 = (1 << 30) - 1024;

/// Two such frames, with their saved registers, and one step between probes make less than a page.
const LARGEST_UNPROBED: u64 = PROBE_STEP as u64 / 4;

/// With more copies of the prologue than this, there is just one, at the entry.
const PROLOGUE_LIMIT: usize = 4;

/// Whether the frame exists in a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Presence {
    #[default]
    Absent,
    /// The block begins with the prologue.
    Created,
    Present,
}

pub struct Frame {
    /// The callee-saved registers that the function writes.
    pub saved: RegSet,
    pub makes_calls: bool,
    /// The prologue lowers the stack pointer by at most [`PROBE_STEP`] at a time, and reads what it
    /// then points to. It is at the function's entry, where scratch registers are free.
    pub is_probed: bool,
    /// The bytes that all slots take, from an address aligned to `slots_align`.
    pub slots_size: u64,
    pub slots_align: u32,
    pub offsets: SecondaryMap<Slot, u64>,
    pub presence: SecondaryMap<Block, Presence>,
}

impl Frame {
    pub fn plan(function: &mut Function, registers: &RegisterFile, options: &Options) -> Self {
        let mut frame = Self {
            saved: RegSet::EMPTY,
            makes_calls: false,
            is_probed: false,
            slots_size: 0,
            slots_align: 1,
            offsets: SecondaryMap::new(),
            presence: SecondaryMap::with_default(Presence::Present),
        };
        for inst in &function.code.insts {
            frame.makes_calls |= inst.is(Traits::CALL);
            frame.saved |= function.code.written_by(inst);
        }
        frame.saved = frame.saved & function.callee_saved(registers) | function.lost_in_calls;
        frame.saved = frame.saved & !function.withheld();
        frame.place_slots(function);
        if function.is_naked {
            frame.saved = RegSet::EMPTY;
            frame.presence = SecondaryMap::with_default(Presence::Absent);
            return frame;
        }
        let size = frame.slots_size.saturating_add(function.outgoing_size.into());
        frame.is_probed = options.probe_stack && size > LARGEST_UNPROBED;
        frame.presence[Block::ENTRY] = Presence::Created;
        // Debuggers and profilers that walk frame pointers expect the frame at once.
        let is_needed_at_once = !function.reserved.is_empty()
            || function.returns_twice
            || options.switches.sign_returns == ReturnSigning::Always;
        if options.optimize && !is_needed_at_once && !frame.is_probed {
            frame.shrink_wrap(function);
        }
        frame
    }

    /// Within each role, small slots come first, where short displacements reach them.
    fn place_slots(&mut self, function: &Function) {
        let mut slots: Vec<Slot> = function.slots.keys().collect();
        slots.sort_by_key(|&slot| (function.slots[slot].role, function.slots[slot].size));
        for slot in slots {
            let data = function.slots[slot];
            let align = data.align.clamp(1, STACK_ALIGN);
            let offset = self.slots_size.checked_next_multiple_of(align.into()).unwrap_or(u64::MAX);
            self.offsets[slot] = offset;
            // A spilled register is content with the stack's alignment.
            let slack =
                if data.is_spill { 0 } else { u64::from(data.align.saturating_sub(STACK_ALIGN)) };
            self.slots_size = offset.saturating_add(data.size.max(1)).saturating_add(slack);
            self.slots_align = self.slots_align.max(align);
        }
    }

    fn shrink_wrap(&mut self, function: &mut Function) {
        let uses_stack = |inst: &Inst| {
            inst.is(Traits::CALL | Traits::BARRIER) || inst.address.anchor.is_in_frame()
        };
        if !self.saved.is_empty() {
            sink::sink_copies(function, self.saved, uses_stack);
        }
        let function = &*function;
        let is_saved = |operand: &Operand| self.saved.contains(operand.physical());
        let needs = |&block: &Block| {
            function
                .insts(block)
                .iter()
                .any(|inst| uses_stack(inst) || function.code.operands(inst).iter().any(is_saved))
        };
        if needs(&Block::ENTRY) {
            return;
        }
        let framed = spread(function, function.blocks.keys().filter(needs).collect());
        let is_first = |block: Block| {
            framed[block.index()]
                && function.blocks[block].predecessors.iter().all(|p| !framed[p.index()])
        };
        if function.blocks.keys().filter(|&block| is_first(block)).count() > PROLOGUE_LIMIT {
            return;
        }
        for block in function.blocks.keys() {
            self.presence[block] = match framed[block.index()] {
                true if is_first(block) => Presence::Created,
                true => Presence::Present,
                false => Presence::Absent,
            };
        }
    }
}

/// By block, whether it has the frame: those in `pending` do, as does all that they lead to, and
/// all that joins a path that has it.
fn spread(function: &Function, mut pending: Vec<Block>) -> Vec<bool> {
    let mut framed = vec![false; function.blocks.len()];
    let mut joined = framed.clone();
    while let Some(block) = pending.pop() {
        if std::mem::replace(&mut framed[block.index()], true) {
            continue;
        }
        for edge in &function.blocks[block].successors {
            if !std::mem::replace(&mut joined[edge.to.index()], true) {
                pending.push(edge.to);
                pending.extend(&function.blocks[edge.to].predecessors);
            }
        }
    }
    framed
}
