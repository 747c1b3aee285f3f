//! Which blocks have changed since the function was last tidied. No pass need say so: each block's
//! fingerprint is compared with the one that it had. A collision only costs an optimization.

use std::hash::{Hash, Hasher};

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Function, Op};
use rustc_hash::FxHasher;

#[derive(Clone, Copy, Default)]
struct Fingerprint {
    /// The number of nodes, and a hash of them with their operands.
    contents: Option<(u32, u32)>,
    entrance: Option<u32>,
}

/// What is new about a block.
#[derive(Clone, Copy, Default)]
pub struct Changes {
    /// Its nodes, or their operands.
    pub in_contents: bool,
    /// The edges that lead to it, or their condition; so more may be known in all that it dominates.
    pub in_entrance: bool,
}

/// Empty until a function is first tidied, so that all its blocks are dirty.
#[derive(Default)]
pub struct Fingerprints {
    by_block: Vec<Fingerprint>,
}

impl Fingerprints {
    pub fn changes(&self, function: &Function, cfg: &Cfg, block: Block) -> Changes {
        let old = self.by_block.get(block.index()).copied().unwrap_or_default();
        Changes {
            in_contents: old.contents.is_none_or(|old| {
                old.0 as usize != function[block].nodes.len() || old != contents(function, block)
            }),
            in_entrance: old.entrance.is_none_or(|old| old != entrance(function, cfg, block)),
        }
    }

    /// For a block that tidying itself may rewrite.
    pub fn forget_contents(&mut self, block: Block) {
        if let Some(fingerprint) = self.by_block.get_mut(block.index()) {
            fingerprint.contents = None;
        }
    }

    /// Takes the function as it is after tidying, which has at most removed or added nodes in the other blocks.
    pub fn refresh(&mut self, function: &Function) {
        let cfg = Cfg::of(function);
        self.by_block.resize(function.block_count(), Fingerprint::default());
        for &block in cfg.order() {
            let own = &mut self.by_block[block.index()];
            if own.contents.is_none_or(|(length, _)| length as usize != function[block].nodes.len())
            {
                own.contents = Some(contents(function, block));
            }
            own.entrance = Some(entrance(function, &cfg, block));
        }
    }
}

fn contents(function: &Function, block: Block) -> (u32, u32) {
    let (nodes, mut hasher) = (&function[block].nodes, FxHasher::default());
    for &value in nodes {
        function.operands(value).iter().for_each(|operand| operand.hash(&mut hasher));
        hasher.write_u32(value.as_u32() ^ (function[value].op as u32).rotate_right(u8::BITS));
    }
    (nodes.len() as u32, hasher.finish() as u32)
}

fn entrance(function: &Function, cfg: &Cfg, block: Block) -> u32 {
    let mut hasher = FxHasher::default();
    match cfg.predecessors(block) {
        [only] if function.terminator(only.block).op == Op::Branch => {
            (only.block, function.terminator(only.block).arg(0)).hash(&mut hasher)
        }
        edges => edges.iter().for_each(|edge| edge.block.hash(&mut hasher)),
    }
    hasher.finish() as u32
}
