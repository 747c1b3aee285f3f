//! A function's graph as it is counted. Each of its nodes stands for some blocks of the IR.

use keel_ir::Block;
use smallvec::SmallVec;

/// The nodes that stand for the function's callers.
pub const ENTRY: usize = 0;
pub const EXIT: usize = 1;

pub struct Graph {
    pub node_count: usize,
    /// In the order of the nodes that they leave.
    pub arcs: Vec<Arc>,
}

pub struct Arc {
    pub from: usize,
    pub to: usize,
    /// Control passes one of these when it takes the arc. An arc with none is *fake*: it stands
    /// for a call that does not return, or for a way back into the function from a callee.
    pub sites: Sites,
    pub falls_through: bool,
    pub is_on_tree: bool,
}

pub type Sites = SmallVec<[Site; 1]>;

/// A place for a counter.
#[derive(Clone, Copy)]
pub enum Site {
    Start,
    Edge(Block, usize),
    /// Just before a block returns.
    End(Block),
}

impl Arc {
    pub fn is_fake(&self) -> bool {
        self.sites.is_empty()
    }

    /// As the notes have them.
    pub fn flags(&self) -> u32 {
        const ON_TREE: u32 = 1;
        const FAKE: u32 = 2;
        const FALLS_THROUGH: u32 = 4;
        u32::from(self.is_on_tree) * ON_TREE
            + u32::from(self.is_fake()) * FAKE
            + u32::from(self.falls_through) * FALLS_THROUGH
    }
}

impl Graph {
    /// In the order of their counters.
    pub fn counted_arcs(&self) -> impl Iterator<Item = &Arc> {
        self.arcs.iter().filter(|arc| !arc.is_on_tree)
    }

    /// Differs if the counters mean something else.
    pub fn hash(&self) -> u32 {
        let mut hasher = crc32fast::Hasher::new();
        for word in self.arcs.iter().flat_map(|arc| [arc.from as u32, arc.to as u32, arc.flags()]) {
            hasher.update(&word.to_le_bytes());
        }
        hasher.finalize()
    }
}
