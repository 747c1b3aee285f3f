//! The reachable blocks in reverse postorder, and each one's incoming edges.

use cranelift_entity::EntityRef;

use super::Groups;
use crate::{Block, Edge, Function};

/// One edge into a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Predecessor {
    pub block: Block,
    edge: u32,
}

impl Predecessor {
    pub fn new(block: Block, edge: usize) -> Predecessor {
        Predecessor { block, edge: edge as u32 }
    }

    /// The edge's place among those of `block`.
    #[inline]
    pub fn edge(self) -> usize {
        self.edge as usize
    }

    #[inline]
    pub fn edge_in(self, function: &Function) -> &Edge {
        &function[self.block].edges[self.edge()]
    }

    #[inline]
    pub fn edge_in_mut(self, function: &mut Function) -> &mut Edge {
        &mut function[self.block].edges[self.edge()]
    }
}

const UNREACHABLE: u32 = u32::MAX;

#[derive(Clone, Debug)]
pub struct Cfg {
    order: Vec<Block>,
    ranks: Vec<u32>,
    predecessors: Groups<Block, Predecessor>,
}

impl Cfg {
    pub fn compute(function: &Function) -> Cfg {
        let mut ranks = vec![UNREACHABLE; function.block_count()];
        let mut order = Vec::with_capacity(function.block_count());
        // Later edges are followed first, so that earlier ones come first in the reversed order.
        let mut stack = Vec::with_capacity(function.block_count().min(64));
        stack.push((Block::ENTRY, function[Block::ENTRY].edges.iter()));
        ranks[Block::ENTRY.index()] = 0;
        while let Some((block, edges)) = stack.last_mut() {
            if let Some(edge) = edges.rfind(|edge| ranks[edge.target.index()] == UNREACHABLE) {
                ranks[edge.target.index()] = 0;
                stack.push((edge.target, function[edge.target].edges.iter()));
            } else {
                order.push(*block);
                stack.pop();
            }
        }
        order.reverse();
        let mut edges = Vec::with_capacity(2 * order.len());
        for (rank, &block) in order.iter().enumerate() {
            ranks[block.index()] = rank as u32;
            for (index, target) in function.successors(block).enumerate() {
                edges.push((target, Predecessor::new(block, index)));
            }
        }
        let predecessors = Groups::collect(function.block_count(), edges.iter().copied());
        Cfg { order, ranks, predecessors }
    }

    /// The reachable blocks, each before its successors except along back edges.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// The size of a side table over the blocks that this analysis knows.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.ranks.len()
    }

    /// A reachable block's place in [`Cfg::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> usize {
        self.ranks[block.index()] as usize
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.ranks.get(block.index()).is_some_and(|&rank| rank != UNREACHABLE)
    }

    /// The edges from reachable blocks into `block`, in the order of their sources.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Predecessor] {
        self.predecessors.get(block)
    }

    /// Whether an edge closes a cycle in the depth-first search. Every cycle has such an edge.
    #[inline]
    pub fn is_back_edge(&self, source: Block, target: Block) -> bool {
        self.rank(target) <= self.rank(source)
    }
}
