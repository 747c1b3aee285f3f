//! The memory chain: each block's nodes that touch memory, in order, with their effects.

use std::ops::Range;

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Function, Value};

use super::alias::{Effect, Oracle};

#[derive(Clone, Copy, Debug)]
pub struct Link {
    pub value: Value,
    pub effect: Effect,
}

impl Link {
    #[inline]
    pub fn all_in(
        function: &Function,
        oracle: &Oracle<'_>,
        block: Block,
    ) -> impl Iterator<Item = Link> {
        let link = |&value: &Value| Some(Link { value, effect: oracle.effect(function, value)? });
        function[block].nodes.iter().filter_map(link)
    }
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
            chain.links.extend(Link::all_in(function, oracle, block));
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
