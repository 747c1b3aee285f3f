//! A function's graph for a profile, which has a node for each block, and the counts of all its arcs.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Function, Op};
use smallvec::smallvec;

use crate::instrument::counters::graph::{Arc, ENTRY, EXIT, Graph, Site, Sites};

fn node_of(cfg: &Cfg, block: Block) -> usize {
    EXIT + 1 + cfg.rank(block)
}

/// A block that control can leave or enter by no edge has one fake arc to the exit. Its count is what
/// `return`, `exit`, `longjmp` and exceptions take away, less what `setjmp`, `fork` and handlers bring.
pub fn of(function: &Function, cfg: &Cfg) -> Graph {
    let arc = |from, to, sites| Arc { from, to, sites, falls_through: false, is_on_tree: false };
    let mut arcs = vec![arc(ENTRY, node_of(cfg, Block::ENTRY), smallvec![Site::Start])];
    for &block in cfg.order() {
        let (from, data) = (node_of(cfg, block), &function[block]);
        let unwinds = function.terminator(block).op == Op::CheckUnwind;
        for (index, edge) in
            data.edges.iter().enumerate().take(if unwinds { 1 } else { usize::MAX })
        {
            arcs.push(arc(from, node_of(cfg, edge.target), smallvec![Site::Edge(block, index)]));
        }
        let mut nodes = data.nodes.iter().map(|&value| &function[value]);
        let is_open = nodes.any(|node| node.may_not_return() || node.op == Op::LandingPad);
        if is_open || unwinds || data.edges.is_empty() {
            arcs.push(arc(from, EXIT, Sites::new()));
        }
    }
    Graph { node_count: EXIT + 1 + cfg.order().len(), arcs }
}

/// The count of each arc, from those of the counted ones. Where threads lost counts, some may be negative.
pub fn solve(graph: &Graph, counters: &[i64]) -> Vec<i64> {
    #[derive(Clone, Copy, Default)]
    struct Node {
        /// What is known to flow in, less what is known to flow out.
        surplus: i64,
        unknown_arcs: usize,
        /// Their numbers, joined by exclusive or: that is the last one, when only one is left.
        last_unknown: usize,
    }
    let mut nodes = vec![Node::default(); graph.node_count];
    let mut counts = vec![0; graph.arcs.len()];
    let mut counters = counters.iter();
    for (number, arc) in graph.arcs.iter().enumerate() {
        if !arc.is_on_tree {
            counts[number] = counters.next().copied().unwrap_or(0);
        }
        for (end, inflow) in [(arc.from, counts[number].wrapping_neg()), (arc.to, counts[number])] {
            nodes[end].surplus = nodes[end].surplus.wrapping_add(inflow);
            if arc.is_on_tree {
                nodes[end].unknown_arcs += 1;
                nodes[end].last_unknown ^= number;
            }
        }
    }
    // The tree is taken apart from its leaves. The entry and the exit together are its root.
    for start in EXIT + 1..graph.node_count {
        let mut leaf = start;
        while leaf > EXIT && nodes[leaf].unknown_arcs == 1 {
            let Node { surplus, last_unknown: number, .. } = std::mem::take(&mut nodes[leaf]);
            let arc = &graph.arcs[number];
            (counts[number], leaf) = match arc.from == leaf {
                true => (surplus, arc.to),
                false => (surplus.wrapping_neg(), arc.from),
            };
            let other = &mut nodes[leaf];
            other.surplus = other.surplus.wrapping_add(surplus);
            other.unknown_arcs -= 1;
            other.last_unknown ^= number;
        }
    }
    counts
}
