//! Finds the accesses to slots that may come after their lifetimes, or that miss them.
//!
//! Such an access must stay in memory for the sanitizer to see it, so it becomes volatile before
//! scalar replacement can make an undefined value of it.

use fixedbitset::FixedBitSet;
use keel_ir::analysis::Cfg;
use keel_ir::{EntityRef, Function, Op, Value};
use rustc_hash::FxHashSet;

use crate::analysis::memory::address::accessed_type;
use crate::analysis::memory::escape::Pointers;
use crate::context::Context;
use crate::{AddressChecks, Sanitizer};

#[derive(Default)]
pub struct Lifetimes {
    late_accesses: FxHashSet<Value>,
}

impl Lifetimes {
    pub fn of(
        function: &Function,
        cfg: &Cfg,
        pointers: &Pointers,
        checks: &AddressChecks,
    ) -> Lifetimes {
        let mut lifetimes = Lifetimes::default();
        if !checks.use_after_scope || !function.may_have(|op| op == Op::LifetimeEnd) {
            return lifetimes;
        }
        // For the top of each block: the slots whose lifetimes have ended on some path.
        let mut on_entry = vec![FixedBitSet::new(); function.block_count()];
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in cfg.order() {
                let mut ended = on_entry[block.index()].clone();
                for &value in &function[block].nodes {
                    lifetimes.step(function, pointers, value, &mut ended);
                }
                for successor in function.successors(block) {
                    let known = &mut on_entry[successor.index()];
                    changed |= cfg.is_back_edge(block, successor) && !ended.is_subset(known);
                    known.union_with(&ended);
                }
            }
        }
        lifetimes
    }

    fn step(
        &mut self,
        function: &Function,
        pointers: &Pointers,
        value: Value,
        ended: &mut FixedBitSet,
    ) {
        let node = &function[value];
        let has_ended = |&address: &Value| {
            pointers.slot_of(address).is_some_and(|slot| ended.contains(slot.index()))
        };
        match node.op {
            Op::LifetimeEnd => ended.grow_and_insert(node.slot().index()),
            Op::LifetimeStart if node.slot().index() < ended.len() => {
                ended.remove(node.slot().index())
            }
            Op::Store if !has_ended(&node.arg(0)) => {}
            op if op.has_access() && node.args().iter().any(has_ended) => {
                self.late_accesses.insert(value);
            }
            _ => {}
        }
    }

    pub fn may_be_late(&self, access: Value) -> bool {
        self.late_accesses.contains(&access)
    }
}

/// Says whether it has made any access volatile.
pub fn keep_faults(
    function: &mut Function,
    cfg: &Cfg,
    pointers: &Pointers,
    cx: &Context<'_>,
) -> bool {
    if cx.sanitizer() != Some(Sanitizer::Address) {
        return false;
    }
    let lifetimes = Lifetimes::of(function, cfg, pointers, &cx.shared.options.address_checks);
    let is_fault = |&value: &Value| {
        function[value].op.has_access()
            && function[value].is_plain_access()
            && (lifetimes.may_be_late(value) || misses_slot(function, pointers, value))
    };
    let nodes = cfg.order().iter().flat_map(|&block| &function[block].nodes);
    let faults: Vec<Value> = nodes.copied().filter(is_fault).collect();
    for &fault in &faults {
        let mut access = function[fault].access();
        access.volatile = true;
        function[fault] = function[fault].with_access(access);
    }
    !faults.is_empty()
}

/// Whether an access at a constant place in a slot reaches outside it, or has a size that could.
fn misses_slot(function: &Function, pointers: &Pointers, access: Value) -> bool {
    let node = &function[access];
    let (addresses, offset, size) = match node.op {
        Op::Load | Op::Store => {
            (&node.args()[..1], node.offset(), Some(accessed_type(function, node).bytes().into()))
        }
        Op::MemCopy | Op::MemMove | Op::MemSet => {
            (&node.args()[..2], 0, function.as_signed(node.arg(2)))
        }
        _ => return false,
    };
    let misses = |&address: &Value| {
        let slot = function.slots[pointers.slot_of(address)?];
        let start = i64::from(pointers.origin(address)?.offset?) + i64::from(offset);
        Some(start < 0 || size.is_none_or(|size| start.saturating_add(size) as u64 > slot.size))
    };
    addresses.iter().any(|address| misses(address) == Some(true))
}
