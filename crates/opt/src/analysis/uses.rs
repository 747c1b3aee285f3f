//! Small indexes of where values are used.

use keel_ir::analysis::{Cfg, Loop};
use keel_ir::{Block, EntityRef, Function, Op, Value};
use rustc_hash::FxHashMap;

/// Calls `visit` for each operand and edge argument in a block.
#[inline]
pub fn for_each_use(function: &Function, block: Block, mut visit: impl FnMut(Value)) {
    let data = &function[block];
    for &value in &data.nodes {
        function.operands(value).iter().for_each(|&operand| visit(operand));
    }
    function.operands(data.terminator).iter().for_each(|&operand| visit(operand));
    for edge in &data.edges {
        edge.args.iter().for_each(|&arg| visit(arg));
    }
}

/// How often each value is used, up to 255.
pub fn use_counts(function: &Function, cfg: &Cfg) -> Vec<u8> {
    let mut counts = vec![0u8; function.value_count()];
    for &block in cfg.order() {
        for_each_use(function, block, |used| {
            let count = &mut counts[used.index()];
            *count = count.saturating_add(1);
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

/// By value: whether all its uses only compare it with zero for equality.
pub fn only_tested_for_zero(function: &Function, cfg: &Cfg) -> Vec<bool> {
    let mut is_tested = vec![true; function.value_count()];
    for &block in cfg.order() {
        for value in function.nodes_and_terminator(block) {
            let node = &function[value];
            if !matches!(node.op, Op::Eq | Op::Ne) || function.as_constant(node.arg(1)) != Some(0) {
                function.operands(value).iter().for_each(|it| is_tested[it.index()] = false);
            }
        }
        function[block]
            .edges
            .iter()
            .flat_map(|edge| &edge.args)
            .for_each(|it| is_tested[it.index()] = false);
    }
    is_tested
}

/// For each loop, the values that it has outside any inner loop, and that are used after it.
pub struct LoopResults(FxHashMap<Loop, Vec<Value>>);

impl LoopResults {
    pub fn compute(function: &Function, cfg: &Cfg) -> LoopResults {
        let (loops, mut results) = (cfg.loops(), FxHashMap::<Loop, Vec<Value>>::default());
        let mut note = |used: Value, place: Block| {
            let home = loops.loop_of(function.block_of(used));
            if let Some(id) = home.filter(|&id| !loops.contains(id, place)) {
                results.entry(id).or_default().push(used);
            }
        };
        for &block in cfg.order() {
            for_each_use(function, block, |used| note(used, block));
            for edge in &function[block].edges {
                edge.args.iter().for_each(|&arg| note(arg, edge.target));
            }
        }
        for values in results.values_mut() {
            values.sort_unstable();
            values.dedup();
        }
        LoopResults(results)
    }

    pub fn of(&self, id: Loop) -> &[Value] {
        self.0.get(&id).map_or(&[], Vec::as_slice)
    }
}
