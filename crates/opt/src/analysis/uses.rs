//! Small indexes of where values are used.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Function, Value};

/// Calls `visit` for each operand and edge argument in a block.
#[inline]
pub fn for_each_use(function: &Function, block: Block, mut visit: impl FnMut(Value)) {
    for value in function.nodes_and_terminator(block) {
        function.operands(value).iter().for_each(|&operand| visit(operand));
    }
    function[block].edges.iter().flat_map(|edge| &edge.args).for_each(|&arg| visit(arg));
}

/// How often each value is used, up to 255.
pub fn use_counts(function: &Function, cfg: &Cfg) -> Vec<u8> {
    let mut counts = vec![0u8; function.value_count()];
    for &block in cfg.order() {
        for_each_use(function, block, |used| {
            counts[used.index()] = counts[used.index()].saturating_add(1)
        });
    }
    counts
}

/// For each value, whether a block other than its own uses it.
pub fn used_outside_block(function: &Function, cfg: &Cfg) -> Vec<bool> {
    let mut outside = vec![false; function.value_count()];
    for &block in cfg.order() {
        for_each_use(function, block, |used| {
            outside[used.index()] |= function.block_of(used) != block
        });
    }
    outside
}
