//! Where the slots that need red zones lie in their one piece of the frame.

use std::fmt::Write;

use keel_ir::{EntityRef, Function, Module, Slot, SlotRole};
use rustc_hash::FxHashSet;

use super::shadow::{self, AFTER_FRAME, BEFORE_FRAME, GRANULE, RED_ZONE, WITHIN_FRAME};
use crate::analysis::memory::escape::Pointers;

/// What the stack is aligned to in any case.
const LEAST_ALIGN: u32 = 16;
/// A larger slot cannot be on any stack. Its shadow would take the compiler's memory.
const LARGEST_SLOT: u64 = 1 << 28;
/// So that an offset fits an access.
const LARGEST_FRAME: u64 = 1 << 29;

pub struct Layout {
    /// By slot.
    offsets: Vec<Option<u32>>,
    /// In the order of their offsets.
    members: Vec<Slot>,
    pub size: u64,
    pub align: u32,
}

/// With gcc's red zone after it, which grows with the object.
fn padded(size: u64) -> u64 {
    let padded = match size {
        0..=4 => 16,
        5..=16 => 32,
        17..=128 => size + 32,
        129..=512 => size + 64,
        513..=4096 => size + 128,
        _ => size + 256,
    };
    padded.next_multiple_of(LEAST_ALIGN.into())
}

impl Layout {
    /// `None` if no access can miss a slot.
    pub fn of(
        function: &Function,
        pointers: &Pointers,
        suspect: &FxHashSet<Slot>,
    ) -> Option<Layout> {
        let is_at_risk = |slot: &Slot| {
            let data = &function.slots[*slot];
            (!pointers.uses(slot.index()).is_private() || suspect.contains(slot))
                && data.role != SlotRole::Root
                && (1..=LARGEST_SLOT).contains(&data.size)
        };
        let mut slots: Vec<Slot> = function.slots.keys().filter(is_at_risk).collect();
        slots.sort_by_key(|&slot| (function.slots[slot].size, function.slots[slot].name));
        // The first red zone also holds what the runtime reads of the frame.
        let (offsets, members) = (vec![None; function.slots.len()], Vec::new());
        let mut layout = Layout { offsets, members, size: RED_ZONE, align: LEAST_ALIGN };
        for slot in slots {
            let data = &function.slots[slot];
            let offset = layout.size.next_multiple_of(data.align.into());
            if offset + data.size > LARGEST_FRAME {
                break;
            }
            layout.offsets[slot.index()] = Some(offset as u32);
            layout.members.push(slot);
            layout.size = offset + padded(data.size);
            layout.align = layout.align.max(data.align);
        }
        layout.size = layout.size.next_multiple_of(RED_ZONE);
        (!layout.members.is_empty()).then_some(layout)
    }

    pub fn offset(&self, slot: Slot) -> Option<u32> {
        *self.offsets.get(slot.index())?
    }

    fn placed(&self) -> impl Iterator<Item = (Slot, u32)> {
        self.members.iter().filter_map(|&slot| Some((slot, self.offset(slot)?)))
    }

    /// While all its slots are in use.
    pub fn shadow(&self, function: &Function) -> Vec<u8> {
        let mut bytes = Vec::new();
        for (slot, offset) in self.placed() {
            let gap = if bytes.is_empty() { BEFORE_FRAME } else { WITHIN_FRAME };
            bytes.resize((u64::from(offset) / GRANULE) as usize, gap);
            bytes.extend(shadow::of_object(function.slots[slot].size));
        }
        bytes.resize((self.size / GRANULE) as usize, AFTER_FRAME);
        bytes
    }

    /// The number of slots, and for each its offset, size, and name after the name's length.
    pub fn description(&self, module: &Module, function: &Function) -> String {
        let mut text = self.members.len().to_string();
        for (slot, offset) in self.placed() {
            let data = &function.slots[slot];
            let name = match data.name.map(|name| module.sources.name(name)) {
                None => "<unknown>".to_owned(),
                Some((name, 0)) => name.to_owned(),
                Some((name, line)) => format!("{name}:{line}"),
            };
            write!(text, " {offset} {} {} {name}", data.size, name.len())
                .expect("a string takes any write");
        }
        text
    }
}
