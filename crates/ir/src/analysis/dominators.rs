//! The dominator tree, by the iterative algorithm of Cooper, Harvey and Kennedy.

use std::ops::Range;

use cranelift_entity::EntityRef;
use cranelift_entity::packed_option::PackedOption;
use smallvec::SmallVec;

use super::{Cfg, Groups};
use crate::Block;

/// The immediate dominator of each node of any graph whose `count` nodes are numbered in reverse
/// postorder. The root, node 0, is given as its own.
pub fn immediate_dominators<I: Iterator<Item = usize>>(
    count: usize,
    predecessors: impl Fn(usize) -> I,
) -> Vec<u32> {
    let mut links = vec![Link { parent: UNKNOWN, leap: 0, depth: 0 }; count];
    links[0].parent = 0;
    let (mut back_edges, mut is_first_round) = (SmallVec::<[[u32; 2]; 16]>::new(), true);
    loop {
        let mut changed = false;
        for node in 1..count as u32 {
            let (mut common, fresh) = (UNKNOWN, if changed { node } else { count as u32 });
            for predecessor in predecessors(node as usize) {
                if links[predecessor].parent == UNKNOWN {
                    back_edges.push([predecessor as u32, node]);
                } else {
                    common = match common {
                        UNKNOWN => predecessor as u32,
                        _ => meet(&links, [common, predecessor as u32], fresh),
                    };
                }
            }
            changed |= links[node as usize].parent != common;
            links[node as usize] = Link::below(&links, common);
        }
        // The first round leaves out the back edges, which change nothing if their targets dominate them.
        let closes_a_loop =
            |&[source, target]: &[u32; 2]| meet(&links, [source, target], count as u32) == target;
        let is_first = std::mem::replace(&mut is_first_round, false);
        if !changed || is_first && back_edges.iter().all(closes_a_loop) {
            return links.iter().map(|link| link.parent).collect();
        }
    }
}

const UNKNOWN: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Link {
    parent: u32,
    /// An ancestor, chosen as in Myers's random-access stack: a climb takes logarithmic time.
    leap: u32,
    depth: u32,
}

impl Link {
    fn below(links: &[Link], parent: u32) -> Link {
        let Some(near) = links.get(parent as usize) else {
            return Link { parent, leap: 0, depth: 0 };
        };
        let far = links[near.leap as usize];
        let is_even = near.depth + links[far.leap as usize].depth == 2 * far.depth;
        Link { parent, leap: if is_even { far.leap } else { parent }, depth: near.depth + 1 }
    }
}

/// The lowest ancestor of both. Only the leaps of the nodes below `fresh` are up to date.
fn meet(links: &[Link], [mut a, mut b]: [u32; 2], fresh: u32) -> u32 {
    while a != b {
        let (deeper, other) = (a.max(b), a.min(b));
        let link = links[deeper as usize];
        (a, b) =
            (if deeper < fresh && link.leap >= other { link.leap } else { link.parent }, other);
    }
    a
}

#[derive(Clone, Copy, Debug, Default)]
struct TreeNode {
    parent: PackedOption<Block>,
    depth: u32,
    /// The block's subtree is `size` entries of the preorder, from `first` on.
    first: u32,
    size: u32,
}

#[derive(Clone, Debug)]
pub struct Dominators {
    nodes: Vec<TreeNode>,
    preorder: Vec<Block>,
}

impl Dominators {
    pub(super) fn compute(cfg: &Cfg) -> Dominators {
        let order = cfg.order();
        let predecessors = |rank: usize| {
            cfg.predecessors(order[rank]).iter().rev().map(|edge| cfg.rank(edge.block))
        };
        let parents = immediate_dominators(order.len(), predecessors);
        let mut nodes = vec![TreeNode::default(); cfg.block_count()];
        for (rank, &block) in order.iter().enumerate().rev() {
            nodes[block.index()].size += 1;
            if rank > 0 {
                let parent = order[parents[rank] as usize];
                nodes[block.index()].parent = parent.into();
                nodes[parent.index()].size += nodes[block.index()].size;
            }
        }
        let mut preorder = vec![Block::ENTRY; order.len()];
        let mut next_child = SmallVec::<[u32; 64]>::from_elem(1, order.len());
        for (rank, &block) in order.iter().enumerate().skip(1) {
            let parent_rank = parents[rank] as usize;
            let (first, depth) =
                (next_child[parent_rank], nodes[order[parent_rank].index()].depth + 1);
            let node = &mut nodes[block.index()];
            (node.first, node.depth) = (first, depth);
            next_child[parent_rank] += node.size;
            next_child[rank] = first + 1;
            preorder[first as usize] = block;
        }
        Dominators { nodes, preorder }
    }

    /// The immediate dominator.
    #[inline]
    pub fn parent(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].parent.expand()
    }

    #[inline]
    pub fn depth(&self, block: Block) -> u32 {
        self.nodes[block.index()].depth
    }

    /// Whether every path to the reachable block `below` passes `above`. A block dominates itself.
    #[inline]
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (&self.nodes[above.index()], &self.nodes[below.index()]);
        below.first.wrapping_sub(above.first) < above.size
    }

    #[inline]
    pub fn strictly_dominates(&self, above: Block, below: Block) -> bool {
        above != below && self.dominates(above, below)
    }

    /// The lowest block that dominates both.
    #[inline]
    pub fn common(&self, mut a: Block, b: Block) -> Block {
        while !self.dominates(a, b) {
            a = self.parent(a).expect("the entry block dominates every reachable block");
        }
        a
    }

    /// The tree depth first, with siblings in reverse postorder.
    pub fn preorder(&self) -> &[Block] {
        &self.preorder
    }

    /// The places in the preorder of the blocks that this one dominates. Its own is the first.
    #[inline]
    pub fn subtree(&self, block: Block) -> Range<u32> {
        let node = &self.nodes[block.index()];
        node.first..node.first + node.size
    }

    pub(super) fn frontiers(&self, cfg: &Cfg) -> Option<Groups<Block, Block>> {
        /// Two chains of blocks with rungs between them have frontiers of quadratic size.
        const MOST_PER_BLOCK: usize = 64;
        let mut pairs = Vec::with_capacity(2 * cfg.order().len());
        let mut last_merge = vec![Block::ENTRY; cfg.block_count()];
        for &merge in cfg.order().iter().filter(|&&block| cfg.predecessors(block).len() > 1) {
            for predecessor in cfg.predecessors(merge) {
                let mut runner = Some(predecessor.block);
                while runner != self.parent(merge)
                    && let Some(block) = runner
                    && std::mem::replace(&mut last_merge[block.index()], merge) != merge
                {
                    pairs.push((block, merge));
                    runner = self.parent(block);
                }
            }
            if pairs.len() > MOST_PER_BLOCK * cfg.order().len() {
                return None;
            }
        }
        Some(Groups::collect(cfg.block_count(), pairs.iter().copied()))
    }
}
