//! Tidies control flow: joins blocks that always run one after the other, leads edges past empty
//! blocks, and drops branches that decide nothing.
//!
//! ```text
//! b0: branch c, b1, b2;  b1: jump b3(1);  b2: jump b3(1)     =>     b0: jump b3(1)
//! ```

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Edge, EntityRef, Function, Op, Value};

use crate::analysis::cache::Holds;
use crate::context::{Context, Growth, Pass};

pub const PASS: Pass = Pass { name: "clean-cfg", run, growth: Growth::NONE };

/// Each round can leave new empty blocks; deep nests of empty `if`s are left to dead-code removal.
const MOST_ROUNDS: usize = 3;

fn run(function: &mut Function, cx: &mut Context<'_>) -> bool {
    if function[Block::ENTRY].edges.is_empty() {
        return false;
    }
    let mut cfg = Cfg::of(function);
    let mut changed = false;
    for _ in 0..MOST_ROUNDS {
        if join_blocks(function, &cfg) {
            (cfg, changed) = (Cfg::of(function), true);
        }
        let shortened = shorten_edges(function, &cfg);
        changed |= shortened != Shortened::Nothing;
        if shortened != Shortened::Branches {
            break;
        }
        cx.analyses.keep_only(!Holds::SWEPT);
        cfg = Cfg::of(function);
    }
    changed
}

fn join_blocks(function: &mut Function, cfg: &Cfg) -> bool {
    let (mut joined, mut replaced_params) = (Vec::new(), false);
    for &block in cfg.order() {
        if joined.get(block.index()) == Some(&true) {
            continue;
        }
        while function.terminator(block).op == Op::Jump
            && cfg.predecessors(function[block].edges[0].target).len() == 1
        {
            let edge = function[block].edges.swap_remove(0);
            let next = std::mem::take(&mut function[edge.target]);
            for (&param, &arg) in next.params.iter().zip(&edge.args) {
                function.replace(param, arg);
                replaced_params = true;
            }
            next.nodes
                .iter()
                .chain([&next.terminator])
                .for_each(|&value| function.set_block_of(value, block));
            let data = &mut function[block];
            data.nodes.extend(next.nodes);
            (data.terminator, data.edges) = (next.terminator, next.edges);
            joined.resize(function.block_count(), false);
            joined[edge.target.index()] = true;
        }
    }
    if replaced_params {
        let remaining: Vec<Block> =
            cfg.order().iter().copied().filter(|block| !joined[block.index()]).collect();
        function.apply_replacements(&remaining);
    }
    !joined.is_empty()
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shortened {
    Nothing,
    Edges,
    /// A branch became a jump, so there may be more to join.
    Branches,
}

/// Goes from the last block to the first, so that a chain of empty blocks is passed in one step.
fn shorten_edges(function: &mut Function, cfg: &Cfg) -> Shortened {
    let mut passable = vec![false; function.block_count()];
    let mut result = Shortened::Nothing;
    for &block in cfg.order().iter().rev() {
        let params_stay_inside = keeps_params_to_itself(function, cfg, block);
        for index in 0..function[block].edges.len() {
            let edge = &function[block].edges[index];
            let is_passable = if cfg.is_back_edge(block, edge.target) {
                false
            } else {
                passable[edge.target.index()]
            };
            if is_passable && function.terminator(block).op != Op::IndirectJump {
                function[block].edges[index] = edge_past(function, edge);
                result = result.max(Shortened::Edges);
            }
        }
        if let Some(index) = only_useful_edge(function, block) {
            function.keep_only_edge(block, index);
            result = Shortened::Branches;
        }
        let is_empty =
            function[block].nodes.is_empty() && function.terminator(block).op == Op::Jump;
        // Passing an empty loop header would fuse its loop with the one inside it.
        let is_header =
            || cfg.predecessors(block).iter().any(|edge| cfg.is_back_edge(edge.block, block));
        passable[block.index()] = is_empty && params_stay_inside && !is_header();
    }
    result
}

/// A block that jumps to a place with another way in dominates nothing, so nothing else can use
/// its parameters.
fn keeps_params_to_itself(function: &Function, cfg: &Cfg, block: Block) -> bool {
    let data = &function[block];
    let has_other_way_in = |target: Block| {
        cfg.predecessors(target)
            .iter()
            .any(|other| other.block != block && !cfg.is_back_edge(other.block, target))
    };
    data.params.is_empty()
        || (data.nodes.is_empty()
            && matches!(&data.edges[..], [only] if has_other_way_in(only.target)))
}

fn edge_past(function: &Function, edge: &Edge) -> Edge {
    let empty = &function[edge.target];
    let substitute =
        |&arg: &Value| function.param_index(edge.target, arg).map_or(arg, |index| edge.args[index]);
    let onward = &empty.edges[0];
    Edge {
        target: onward.target,
        weight: edge.weight,
        args: onward.args.iter().map(substitute).collect(),
    }
}

/// The edge that a branch might as well always take.
fn only_useful_edge(function: &Function, block: Block) -> Option<usize> {
    if !matches!(function.terminator(block).op, Op::Branch | Op::Switch) {
        return None;
    }
    let is_possible = |edge: &Edge| {
        !function[edge.target].nodes.is_empty()
            || function.terminator(edge.target).op != Op::Unreachable
    };
    let mut possible =
        function[block].edges.iter().enumerate().filter(|(_, edge)| is_possible(edge));
    let Some((index, first)) = possible.next() else { return Some(0) };
    possible
        .all(|(_, other)| other.target == first.target && other.args == first.args)
        .then_some(index)
}
