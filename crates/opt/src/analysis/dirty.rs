//! Which blocks have changed since the function was last tidied. No pass need say so: each block's
//! fingerprint is compared with the one that it had. A collision only costs an optimization.

use std::hash::{Hash, Hasher};

use keel_ir::analysis::Cfg;
use keel_ir::{Block, EntityRef, Function, Op};
use rustc_hash::FxHasher;

#[derive(Clone, Copy, Default)]
struct Fingerprint {
    contents: u64,
    entrance: u64,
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
    by_block: Vec<Option<Fingerprint>>,
}

impl Fingerprints {
    pub fn of(function: &Function) -> Fingerprints {
        let (cfg, mut by_block) = (Cfg::of(function), vec![None; function.block_count()]);
        for &block in cfg.order() {
            by_block[block.index()] = Some(fingerprint(function, &cfg, block));
        }
        Fingerprints { by_block }
    }

    /// By block.
    pub fn changes(&self, function: &Function, cfg: &Cfg) -> Vec<Changes> {
        let mut changes =
            vec![Changes { in_contents: true, in_entrance: true }; function.block_count()];
        for &block in cfg.order() {
            if let Some(Some(old)) = self.by_block.get(block.index()) {
                let new = fingerprint(function, cfg, block);
                changes[block.index()] = Changes {
                    in_contents: new.contents != old.contents,
                    in_entrance: new.entrance != old.entrance,
                };
            }
        }
        changes
    }
}

fn fingerprint(function: &Function, cfg: &Cfg, block: Block) -> Fingerprint {
    let (mut contents, mut entrance) = (FxHasher::default(), FxHasher::default());
    for &value in &function[block].nodes {
        function.operands(value).iter().for_each(|operand| operand.hash(&mut contents));
        (value, function[value].op).hash(&mut contents);
    }
    for edge in cfg.predecessors(block) {
        let terminator = function.terminator(edge.block);
        (edge.block, (terminator.op == Op::Branch).then(|| terminator.arg(0))).hash(&mut entrance);
    }
    Fingerprint { contents: contents.finish(), entrance: entrance.finish() }
}
