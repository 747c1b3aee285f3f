//! Lets the IR's stack slots share memory when their lifetime markers show that they are never in
//! use together. Slots that no instruction mentions get no memory.

use keel_ir::analysis::Cfg;
use keel_ir::{EntityRef, Function, Op, SlotRole};

use crate::frame::STACK_ALIGN;
use crate::mir::{self, Slot, SlotData};

/// A set of the slots that may share.
type Candidates = u128;

/// Slots that share one piece of the frame.
struct Group {
    data: SlotData,
    placed: Option<Slot>,
}

#[derive(Default)]
pub struct Slots {
    /// By IR slot. The others in a group are never larger than the one whose index it has.
    leaders: Vec<usize>,
    groups: Vec<Group>,
}

impl Slots {
    pub fn group(&mut self, function: &Function, cfg: &Cfg, share: bool) {
        self.leaders.clear();
        self.leaders.extend(0..function.slots.len());
        self.groups.clear();
        let data = function
            .slots
            .values()
            .map(|slot| SlotData { role: slot.role, ..SlotData::new(slot.size, slot.align) });
        self.groups.extend(data.map(|data| Group { data, placed: None }));
        if !share || function.slots.len() < 2 {
            return;
        }
        let candidates = largest_marked_slots(function, cfg);
        let conflicts = conflicts(function, cfg, &candidates);
        let mut formed: Vec<(usize, Candidates)> = Vec::new();
        for (bit, &slot) in candidates.iter().enumerate() {
            let SlotData { align, role, .. } = self.groups[slot].data;
            let fits = |&&mut (leader, members): &&mut (usize, Candidates)| {
                let shared = self.groups[leader].data;
                // Where an overaligned slot lies depends on its alignment.
                let is_aligned = (align..=align.max(STACK_ALIGN)).contains(&shared.align);
                members & conflicts[bit] == 0 && is_aligned && shared.role == role
            };
            match formed.iter_mut().find(fits) {
                Some((leader, members)) => {
                    (self.leaders[slot], *members) = (*leader, *members | 1 << bit)
                }
                None => formed.push((slot, 1 << bit)),
            }
        }
    }

    pub fn place(&mut self, slot: keel_ir::Slot, mir: &mut mir::Function) -> Slot {
        let group = &mut self.groups[self.leaders[slot.index()]];
        *group.placed.get_or_insert_with(|| mir.slots.push(group.data))
    }

    /// The same, if any instruction has asked for it.
    pub fn placed(&self, slot: keel_ir::Slot) -> Option<Slot> {
        self.groups[self.leaders[slot.index()]].placed
    }
}

/// The slots with a lifetime, largest first, and no more than a set holds.
fn largest_marked_slots(function: &Function, cfg: &Cfg) -> Vec<usize> {
    let nodes =
        cfg.order().iter().flat_map(|&block| &function[block].nodes).map(|&value| &function[value]);
    let mut slots: Vec<_> =
        nodes.filter(|node| node.op == Op::LifetimeStart).map(|node| node.slot()).collect();
    slots.retain(|&slot| function.slots[slot].role != SlotRole::Root);
    slots.sort_unstable_by_key(|&slot| (std::cmp::Reverse(function.slots[slot].size), slot));
    slots.dedup();
    slots.iter().take(Candidates::BITS as usize).map(|slot| slot.index()).collect()
}

/// For each candidate, those that may be in use at the same time.
fn conflicts(function: &Function, cfg: &Cfg, candidates: &[usize]) -> Vec<Candidates> {
    let mut bits = vec![None; function.slots.len()];
    candidates.iter().enumerate().for_each(|(bit, &slot)| bits[slot] = Some(bit));
    let mut conflicts = vec![0; candidates.len()];
    let mut on_entry: Vec<Candidates> = vec![0; function.block_count()];
    let mut changed = candidates.len() > 1;
    while std::mem::take(&mut changed) {
        for &block in cfg.order() {
            let mut in_use = on_entry[block.index()];
            for node in function[block].nodes.iter().map(|&value| &function[value]) {
                if matches!(node.op, Op::LifetimeStart | Op::LifetimeEnd)
                    && let Some(bit) = bits[node.slot().index()]
                {
                    in_use &= !(1 << bit);
                    if node.op == Op::LifetimeStart {
                        conflicts[bit] |= in_use;
                        in_use |= 1 << bit;
                    }
                }
            }
            for successor in function.successors(block) {
                let known = &mut on_entry[successor.index()];
                changed |= in_use & !*known != 0 && cfg.is_back_edge(block, successor);
                *known |= in_use;
            }
        }
    }
    for a in 0..conflicts.len() {
        for b in 0..conflicts.len() {
            conflicts[a] |= (conflicts[b] >> a & 1) << b;
        }
    }
    conflicts
}
