//! The memory chain: each block's nodes that touch memory, in order, with their effects. Passes
//! walk it backward or forward, on a budget, to find what a load sees or who sees a store.

use std::ops::Range;

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Function, Value};

use super::alias::{Effect, Oracle};

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub value: Value,
    pub effect: Effect,
}

pub struct MemoryChain {
    pub links: Vec<Link>,
    by_block: Vec<Range<u32>>,
}

impl MemoryChain {
    pub fn compute(function: &Function, cfg: &Cfg, oracle: &Oracle<'_>) -> MemoryChain {
        let mut chain = MemoryChain {
            links: Vec::with_capacity(function.value_count() / 4),
            by_block: vec![0..0; function.block_count()],
        };
        for &block in cfg.order() {
            let start = chain.links.len() as u32;
            let link = |&value: &Value| {
                oracle.effect(function, value).map(|effect| Link { value, effect })
            };
            chain.links.extend(function[block].nodes.iter().filter_map(link));
            chain.by_block[block.index()] = start..chain.links.len() as u32;
        }
        chain
    }

    /// The positions of a block's links.
    #[inline]
    pub fn range(&self, block: Block) -> Range<usize> {
        let range = &self.by_block[block.index()];
        range.start as usize..range.end as usize
    }
}

/// A set of blocks that is emptied in constant time, for one walk after another.
pub struct Visited {
    stamps: Vec<u32>,
    walk: u32,
}

impl Visited {
    pub fn new(function: &Function) -> Visited {
        Visited { stamps: vec![0; function.block_count()], walk: 0 }
    }

    pub fn start_walk(&mut self) {
        self.walk += 1;
    }

    /// Whether the block is new to this walk.
    #[inline]
    pub fn insert(&mut self, block: Block) -> bool {
        std::mem::replace(&mut self.stamps[block.index()], self.walk) != self.walk
    }
}
