//! Marks the traps and calls that the run-time tables list.

use keel_ir::analysis::{Cfg, LiveRoots};
use keel_ir::{EntityRef, Function, Op, Slot, Value};
use rustc_hash::FxHashMap;

use super::Lowering;
use crate::mir::{Site, Traits};

pub(super) fn live_roots(function: &Function, cfg: &Cfg) -> FxHashMap<Value, Vec<Slot>> {
    let mut by_call = FxHashMap::default();
    let Some(roots) = LiveRoots::compute(function, cfg) else { return by_call };
    for &block in cfg.order() {
        roots.walk_back(function, block, |value, live| {
            if function[value].op == Op::Call && !live.is_clear() {
                by_call.insert(value, live.ones().map(Slot::new).collect());
            }
        });
    }
    by_call
}

impl Lowering<'_> {
    /// Before a trap is selected. One whose code is zero is not listed.
    pub(super) fn mark_trap(&mut self, code: u32) {
        if code != 0 {
            self.mir.mark_site(self.mir.code.insts.len(), Site::Trap(code));
        }
    }

    /// After a node has been selected, as the instructions from `start` on.
    pub(super) fn mark_call(&mut self, start: usize) {
        if self.live_roots.is_empty() {
            return;
        }
        let call = self.mir.code.insts[start..].iter().rposition(|inst| inst.is(Traits::CALL));
        if let Some((call, roots)) = call.zip(self.live_roots.remove(&self.root)) {
            let slots = roots.into_iter().map(|slot| self.slot(slot)).collect();
            self.mir.mark_site(start + call, Site::Call(slots));
        }
    }
}
