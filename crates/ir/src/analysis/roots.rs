//! Which root slots hold a reference that is yet to be loaded. At a call, those are its stack map.

use cranelift_entity::EntityRef;
use fixedbitset::FixedBitSet;

use super::Cfg;
use crate::{Block, Function, Op, Slot, SlotRole, Value};

/// Its sets hold the numbers of slots.
pub struct LiveRoots {
    /// By block, at its start.
    live_in: Vec<FixedBitSet>,
}

impl LiveRoots {
    /// `None` for a function without root slots.
    pub fn compute(function: &Function, cfg: &Cfg) -> Option<LiveRoots> {
        function.slots.values().find(|slot| slot.role == SlotRole::Root)?;
        let empty = FixedBitSet::with_capacity(function.slots.len());
        let mut roots = LiveRoots { live_in: vec![empty; function.block_count()] };
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order().iter().rev() {
                let live = roots.walk_back(function, block, |_, _| {});
                changed |= live != roots.live_in[block.index()];
                roots.live_in[block.index()] = live;
            }
        }
        Some(roots)
    }

    /// Shows each node of a block, last to first, with what is live after it. Gives what is live before all.
    pub fn walk_back(
        &self,
        function: &Function,
        block: Block,
        mut visit: impl FnMut(Value, &FixedBitSet),
    ) -> FixedBitSet {
        let mut live = FixedBitSet::with_capacity(function.slots.len());
        function.successors(block).for_each(|next| live.union_with(&self.live_in[next.index()]));
        for &value in function[block].nodes.iter().rev() {
            visit(value, &live);
            let node = &function[value];
            if matches!(node.op, Op::Load | Op::Store)
                && let Some(slot) = function.root_slot_at(node.arg(0))
            {
                live.set(slot.index(), node.op == Op::Load);
            }
        }
        live
    }
}

impl Function {
    /// The root slot that a value is the address of.
    #[inline]
    pub fn root_slot_at(&self, address: Value) -> Option<Slot> {
        let node = &self[address];
        let slot = (node.op == Op::SlotAddress).then(|| node.slot())?;
        (self.slots[slot].role == SlotRole::Root).then_some(slot)
    }
}
