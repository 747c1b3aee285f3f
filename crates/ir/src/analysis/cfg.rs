//! The reachable blocks in reverse postorder, and each one's incoming edges.
//!
//! Most passes change no edge. So a function remembers its last analysis, with the dominators and loops
//! that were derived from it, and checks it against its edges when asked again. No pass need say what it changed.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use cranelift_entity::EntityRef;
use smallvec::SmallVec;

use super::{Dominators, Frequencies, Groups, Loop, Loops};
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
pub struct Cfg(Arc<Graph>);

#[derive(Debug)]
struct Graph {
    order: Vec<Block>,
    ranks: Vec<u32>,
    /// Each edge with its target, in the order of their sources.
    edges: Vec<(Block, Predecessor)>,
    predecessors: Groups<Block, Predecessor>,
    dominators: OnceLock<Dominators>,
    frontiers: OnceLock<Option<Groups<Block, Block>>>,
    loops: OnceLock<Loops>,
}

/// A function's last analysis. Threads that inline the function ask for it at the same time.
#[derive(Debug, Default)]
pub(crate) struct LastCfg(Mutex<Option<Cfg>>);

impl Clone for LastCfg {
    fn clone(&self) -> LastCfg {
        LastCfg::default()
    }
}

impl Graph {
    fn describes(&self, function: &Function) -> bool {
        let mut known = self.edges.iter();
        let has_its_edges = |&block: &Block| {
            let is_known = |(target, source): &(Block, Predecessor), edge: &Edge| {
                *target == edge.target && source.block == block
            };
            function[block]
                .edges
                .iter()
                .all(|edge| known.next().is_some_and(|it| is_known(it, edge)))
        };
        self.ranks.len() == function.block_count()
            && self.order.iter().all(has_its_edges)
            && known.next().is_none()
    }

    fn compute(function: &Function) -> Graph {
        let mut ranks = vec![UNREACHABLE; function.block_count()];
        let mut order = Vec::with_capacity(function.block_count());
        // Later edges are followed first, so that earlier ones come first in the reversed order.
        let mut stack = SmallVec::<[_; 64]>::new();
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
        let (dominators, frontiers, loops) = Default::default();
        Graph { order, ranks, edges, predecessors, dominators, frontiers, loops }
    }
}

impl Cfg {
    pub fn of(function: &Function) -> Cfg {
        let mut last = function.last_cfg.0.lock().unwrap_or_else(PoisonError::into_inner);
        match &*last {
            Some(cfg) if cfg.0.describes(function) => cfg.clone(),
            _ => last.insert(Cfg(Arc::new(Graph::compute(function)))).clone(),
        }
    }

    pub fn dominators(&self) -> &Dominators {
        self.0.dominators.get_or_init(|| Dominators::compute(self))
    }

    /// For each block, the merges where its dominance ends; `None` if they are too many to list.
    pub fn frontiers(&self) -> Option<&Groups<Block, Block>> {
        self.0.frontiers.get_or_init(|| self.dominators().frontiers(self)).as_ref()
    }

    pub fn loops(&self) -> &Loops {
        self.0.loops.get_or_init(|| Loops::compute(self))
    }

    /// The reachable blocks, each before its successors except along back edges.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.0.order
    }

    /// The size of a side table over the blocks that this analysis knows.
    #[inline]
    pub fn block_count(&self) -> usize {
        self.0.ranks.len()
    }

    /// A reachable block's place in [`Cfg::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> usize {
        self.0.ranks[block.index()] as usize
    }

    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.0.ranks.get(block.index()).is_some_and(|&rank| rank != UNREACHABLE)
    }

    /// The edges from reachable blocks into `block`, in the order of their sources.
    #[inline]
    pub fn predecessors(&self, block: Block) -> &[Predecessor] {
        self.0.predecessors.get(block)
    }

    /// Whether an edge closes a cycle in the depth-first search. Every cycle has such an edge.
    #[inline]
    pub fn is_back_edge(&self, source: Block, target: Block) -> bool {
        self.rank(target) <= self.rank(source)
    }
}

impl Cfg {
    pub fn frequencies(&self, function: &Function) -> Frequencies {
        Frequencies::compute(function, self)
    }

    /// The edges into a loop's header from outside.
    pub fn entries(&self, id: Loop) -> impl Iterator<Item = Predecessor> + '_ {
        let edges = self.predecessors(self.loops().header(id)).iter().copied();
        edges.filter(move |edge| !self.loops().contains(id, edge.block))
    }

    /// The edges back to a loop's header.
    pub fn latches(&self, id: Loop) -> impl Iterator<Item = Predecessor> + '_ {
        let edges = self.predecessors(self.loops().header(id)).iter().copied();
        edges.filter(move |edge| self.loops().contains(id, edge.block))
    }

    /// The source of a loop's only entry.
    pub fn preheader(&self, id: Loop) -> Option<Block> {
        let mut entries = self.entries(id);
        entries.next().filter(|_| entries.next().is_none()).map(|entry| entry.block)
    }
}
