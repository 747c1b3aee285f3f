//! Finds where `vzeroupper` must come: before each call and return that may be reached while the
//! upper halves of the `ymm` registers are in use. SSE code elsewhere would run slowly otherwise.
//!
//! No vector register survives a call, so those halves are dead there unless they carry arguments
//! or results. Selection gives such a transfer a size of 32.

use keel_codegen::mir::{Block, Function, Inst, Traits};
use keel_ir::EntityRef;

use super::table::X;

/// The condition of a transfer before which the halves are cleared.
const CLEARS: u8 = 1;
const TRANSFERS: Traits = Traits::CALL.union(Traits::LEAVES);

pub fn is_cleared_before(inst: &Inst) -> bool {
    inst.is(TRANSFERS) && inst.condition == CLEARS
}

fn are_used_after(inst: &Inst, before: bool) -> bool {
    let is_cleared =
        inst.is(TRANSFERS) || matches!(X::of(inst.opcode), Some(X::ZeroUpper | X::ZeroAll));
    inst.size == 32 || before && !is_cleared
}

pub fn mark_transfers(function: &mut Function) {
    let mut on_entry = vec![false; function.blocks.len()];
    let mut pending: Vec<Block> = function.blocks.keys().collect();
    while let Some(block) = pending.pop() {
        let mut in_use = on_entry[block.index()];
        for inst in &mut function.code.insts[function.blocks[block].range()] {
            if in_use && inst.is(TRANSFERS) && inst.size != 32 {
                inst.condition = CLEARS;
            }
            in_use = are_used_after(inst, in_use);
        }
        for edge in function.blocks[block].successors.iter().filter(|_| in_use) {
            if !std::mem::replace(&mut on_entry[edge.to.index()], true) {
                pending.push(edge.to);
            }
        }
    }
}
