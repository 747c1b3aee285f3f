//! Blocks and the edges between them. Several edges may join the same two blocks.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::{Block, Value};

pub type ValueList = SmallVec<[Value; 4]>;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Edge {
    pub target: Block,
    /// How often the edge is taken, relative to its block's other edges. Zero means not known;
    /// a block's weights count only if none is zero. In a function with a [`Profile`](crate::Profile),
    /// an edge that was never taken has [`Edge::UNLIKELY`], beside one of at least [`Edge::LIKELY`].
    pub weight: u32,
    /// One for each parameter of the target.
    pub args: ValueList,
}

impl Edge {
    /// The weight of the expected edge of a branch with a hint; gcc, too, believes a hint nine
    /// times in ten, but programmers mark paths that are far rarer than that.
    pub const LIKELY: u32 = 2000;
    /// The weight of the other edges of such a branch.
    pub const UNLIKELY: u32 = 1;

    pub fn to(target: Block) -> Edge {
        Edge::with_args(target, &[])
    }

    pub fn with_args(target: Block, args: &[Value]) -> Edge {
        Edge { target, weight: 0, args: SmallVec::from_slice(args) }
    }

    #[must_use]
    pub fn weighted(self, weight: u32) -> Edge {
        Edge { weight, ..self }
    }
}

impl From<Block> for Edge {
    fn from(target: Block) -> Edge {
        Edge::to(target)
    }
}

/// Values from `low` to `high`, read as unsigned numbers of the operand's width, take this edge.
/// A table's cases are sorted and disjoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Case {
    pub low: u64,
    pub high: u64,
    pub edge: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct BlockData {
    pub params: ValueList,
    /// In the order in which they run, without the terminator.
    pub nodes: Vec<Value>,
    pub terminator: Value,
    pub edges: SmallVec<[Edge; 2]>,
    /// The loop that this block heads may be assumed to end unless it has an effect.
    pub must_progress: bool,
    /// How many copies of its body that loop should get. One forbids copies, and zero leaves it to the costs.
    pub unroll: u16,
}

impl BlockData {
    /// For each edge, whether its weight says that it is as good as never taken.
    pub fn unlikely_edges(&self) -> impl Iterator<Item = bool> {
        let has_likely = self.edges.iter().any(|edge| edge.weight >= Edge::LIKELY);
        self.edges.iter().map(move |edge| has_likely && edge.weight == Edge::UNLIKELY)
    }

    pub fn has_weights(&self) -> bool {
        self.edges.iter().all(|edge| edge.weight != 0)
    }

    /// For a copy of a loop's header that does not head that loop.
    pub fn forget_loop(&mut self) {
        (self.must_progress, self.unroll) = (false, 0);
    }
}

impl Default for BlockData {
    fn default() -> BlockData {
        BlockData {
            params: ValueList::new(),
            nodes: Vec::new(),
            terminator: Value::NONE,
            edges: SmallVec::new(),
            must_progress: false,
            unroll: 0,
        }
    }
}
