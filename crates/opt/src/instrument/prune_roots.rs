//! Removes the stores to root slots that nothing loads any more. Other passes must keep them,
//! because to them any call may read a root.
//!
//! ```text
//! store $root, p;  call f;  return     =>     call f;  return
//! ```
//!
//! A root that some path loads without a store is cleared at the entry, so that no stack map
//! lists arbitrary bits.

use keel_ir::analysis::{Cfg, LiveRoots};
use keel_ir::{Access, Block, Cursor, EntityRef, Function, Location, Op, Slot, Type};

use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "prune-roots", run, growth: Growth::Required };

fn run(function: &mut Function, _: &mut Context<'_>) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let cfg = Cfg::of(function);
    let Some(roots) = LiveRoots::compute(function, &cfg) else { return false };
    for &block in cfg.order() {
        let mut kept = Vec::new();
        let live_in = roots.walk_back(function, block, |value, live| {
            let node = &function[value];
            let written = (node.op == Op::Store).then(|| function.root_slot_at(node.arg(0)));
            kept.extend(written.flatten().is_none_or(|it| live[it.index()]).then_some(value));
        });
        function[block].nodes.clear();
        let mut cursor = Cursor::new(function, block, Location::default());
        for slot in live_in.ones().filter(|_| block == Block::ENTRY) {
            let (address, null) = (cursor.slot_address(Slot::new(slot)), cursor.int(Type::Ptr, 0));
            cursor.store(address, null, Access::of(Type::Ptr));
        }
        function[block].nodes.extend(kept.into_iter().rev());
    }
    true
}
