//! What code costs when its operations overlap, as those of a vectorized loop do: about the number
//! of its instructions, with more for the few that hold up their unit.

use keel_ir::{Block, Cost, Function, Node, Op, Type, Value, VectorQuery};
use rustc_hash::FxHashSet;

use crate::context::Context;
use crate::lower::rounding;

/// So many cycles of latency are hidden by the work around an instruction.
const HIDDEN_CYCLES: u32 = 6;
/// Taking a lane out, working on it and putting it back.
const PER_LONE_LANE: u32 = 4;
/// Moving a scalar into a lane or out of one.
const PER_LANE_MOVE: u32 = 2;
/// The multiplication and the shifts that a division by a constant becomes.
const PER_CONSTANT_DIVISION: u32 = 3;
/// The instructions that stand in for `floor`, `fmax` and their kin.
const PER_EXPANDED_ROUNDING: u32 = 12;
/// For a branch within an iteration, which may be mispredicted.
const PER_INNER_BRANCH: u32 = 2;

pub fn of_cost(cost: Cost) -> u32 {
    cost.size + cost.cycles.saturating_sub(HIDDEN_CYCLES * cost.size)
}

/// The target's cost of a node that has lanes, or `None` if it must be taken apart.
pub fn vector_cost(function: &Function, cx: &Context<'_>, node: &Node) -> Option<Cost> {
    let (ty, lanes) = (function.ty(node.arg(0)), node.lanes());
    let query = VectorQuery::new(node.op, ty, lanes);
    match node.op {
        Op::Splat | Op::Concat | Op::Half => Some(cx.costs.node(node)),
        Op::ExtractLane | Op::InsertLane => (ty != Type::V256).then(|| cx.costs.node(node)),
        Op::Shuffle => {
            let indices = function.shuffle_indices(node)?;
            cx.vector_cost(&VectorQuery { indices: &indices, ..query })
        }
        Op::Lanewise => {
            let uniform_count = function.is_uniform(node.arg(1), lanes.ty);
            cx.vector_cost(&VectorQuery { uniform_count, ..query })
        }
        _ => cx.vector_cost(&query),
    }
}

pub fn of_node(function: &Function, cx: &Context<'_>, node: &Node) -> u32 {
    match node.op {
        // These become parts of addresses and of other instructions.
        Op::PtrAdd | Op::Half | Op::Concat => 0,
        Op::ZeroExtend | Op::SignExtend if function[node.arg(0)].op == Op::Load => 0,
        Op::ExtractLane | Op::InsertLane => PER_LANE_MOVE,
        op if op.has_lanes() => match vector_cost(function, cx, node) {
            Some(cost) => of_cost(cost),
            None if rounding::is_expanded_here(node.lanes().op) => PER_EXPANDED_ROUNDING,
            None => PER_LONE_LANE * node.lanes().count(function.ty(node.arg(0))) as u32,
        },
        op if rounding::is_expanded_here(op) && !rounding::is_native(cx, op, node.ty) => {
            PER_EXPANDED_ROUNDING
        }
        op if op.is_division() && function.as_constant(node.arg(1)).is_some() => {
            PER_CONSTANT_DIVISION
        }
        _ => of_cost(cx.costs.node(node)),
    }
}

/// Of one iteration, in which each arm of a branch is taken to run half of the time.
pub fn of_scalar_loop(function: &Function, cx: &Context<'_>, blocks: &[Block]) -> u32 {
    let of_block = |&block: &Block| {
        let cost: u32 =
            function[block].nodes.iter().map(|&it| of_node(function, cx, &function[it])).sum();
        match function.terminator(block).op {
            Op::Branch if blocks.last() != Some(&block) => cost + PER_INNER_BRANCH,
            Op::Branch => cost,
            _ => cost.div_ceil(2),
        }
    };
    blocks.iter().map(of_block).sum()
}

/// Of blocks that run in this order, without the nodes whose values they never use.
pub fn of_live_nodes<const N: usize>(
    function: &Function,
    cx: &Context<'_>,
    blocks: [Block; N],
) -> [u32; N] {
    let mut live: FxHashSet<Value> = FxHashSet::default();
    let mut costs = [0; N];
    for (cost, block) in costs.iter_mut().zip(blocks).rev() {
        live.extend(function[block].edges.iter().flat_map(|edge| &edge.args));
        live.extend(function.terminator(block).args());
        for &value in function[block].nodes.iter().rev() {
            if function[value].op == Op::Store || live.contains(&value) {
                *cost += of_node(function, cx, &function[value]);
                live.extend(function.operands(value));
            }
        }
    }
    costs
}
