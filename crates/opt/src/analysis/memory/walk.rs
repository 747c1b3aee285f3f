//! Walks the memory chain along every path from a point, on a budget: backward for what reaches
//! the point, forward for what sees it. The caller judges each thing that the walk comes to.

use std::ops::Range;

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Function};
use smallvec::{SmallVec, smallvec};

use super::chain::{Link, MemoryChain};

/// Where a walk starts, and which way it goes.
#[derive(Clone, Copy)]
pub enum Start<'a> {
    /// Backward from the link at this position in a block, without it.
    Before(Block, usize),
    /// Forward from there, along this function's edges.
    After(&'a Function, Block, usize),
    /// Backward from the end of a block.
    EndOf(Block),
}

/// What a path comes to.
pub enum Sight<'a> {
    Link(&'a Link),
    /// The block's top on the way back, or else its end. Beyond lie all its neighbours.
    Boundary,
}

pub enum Verdict {
    GoOn,
    /// This path has its answer.
    Settled,
    /// So the walk has none.
    Failed,
}

pub struct Walker<'a> {
    cfg: &'a Cfg,
    /// How many more links and blocks may be passed. One search may spend it on several walks.
    pub budget: u32,
    /// By block, the last walk that entered it.
    stamps: Vec<u32>,
    walk: u32,
}

impl Walker<'_> {
    pub fn new(cfg: &Cfg) -> Walker<'_> {
        Walker { cfg, budget: 0, stamps: vec![0; cfg.block_count()], walk: 0 }
    }

    /// Whether no path failed, within the budget. `judge` also gets the block that the path is in.
    #[inline]
    pub fn walk(
        &mut self,
        chain: &MemoryChain,
        start: Start<'_>,
        mut judge: impl FnMut(Block, Sight<'_>) -> Verdict,
    ) -> bool {
        self.walk += 1;
        let first = match start {
            Start::Before(block, position) => (block, chain.range(block).start..position),
            Start::After(_, block, position) => (block, position + 1..chain.range(block).end),
            Start::EndOf(block) => {
                self.enter(block);
                (block, chain.range(block))
            }
        };
        let mut pending: SmallVec<[(Block, Range<usize>); 8]> = smallvec![first];
        while let Some((block, positions)) = pending.pop() {
            let links = chain.links[positions].iter();
            let verdict = match start {
                Start::After(..) => self.cross(links, |sight| judge(block, sight)),
                _ => self.cross(links.rev(), |sight| judge(block, sight)),
            };
            let cfg = self.cfg;
            let mut go_to = |next: Block| {
                if self.enter(next) {
                    pending.push((next, chain.range(next)));
                }
            };
            match (verdict, start) {
                (Verdict::Failed, _) => return false,
                (Verdict::Settled, _) => {}
                (Verdict::GoOn, Start::After(function, ..)) => {
                    function.successors(block).for_each(go_to)
                }
                (Verdict::GoOn, _) => {
                    cfg.predecessors(block).iter().for_each(|edge| go_to(edge.block))
                }
            }
        }
        true
    }

    #[inline]
    fn cross<'a>(
        &mut self,
        links: impl Iterator<Item = &'a Link>,
        mut judge: impl FnMut(Sight<'_>) -> Verdict,
    ) -> Verdict {
        for link in links {
            if !self.spend() {
                return Verdict::Failed;
            }
            match judge(Sight::Link(link)) {
                Verdict::GoOn => {}
                verdict => return verdict,
            }
        }
        if self.spend() { judge(Sight::Boundary) } else { Verdict::Failed }
    }

    #[inline]
    fn spend(&mut self) -> bool {
        let has_some = self.budget > 0;
        self.budget -= u32::from(has_some);
        has_some
    }

    /// Whether the block is new to this walk.
    #[inline]
    fn enter(&mut self, block: Block) -> bool {
        std::mem::replace(&mut self.stamps[block.index()], self.walk) != self.walk
    }
}
