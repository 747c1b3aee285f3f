//! What runs of a program have shown of one of its functions.

use serde::{Deserialize, Serialize};

/// With one of these, the [weights](crate::Edge::weight) of the function's edges count as measured:
/// a loop runs as often as they say, and only an edge that was never taken is cold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Profile {
    /// How often it was called. A function that never was is compiled for size.
    pub calls: u64,
    /// How often its busiest block ran.
    pub peak: u64,
    /// Code that runs at least this often is hot. It should be the same throughout a program.
    pub hot_count: u64,
    /// Names the function to a [`LikelyCallee`](crate::LikelyCallee), in any module.
    pub id: u32,
}

impl Profile {
    pub fn new(calls: u64, hot_count: u64) -> Profile {
        Profile { calls, peak: calls, hot_count, id: 0 }
    }

    pub fn has_hot_code(&self) -> bool {
        self.peak >= self.hot_count
    }

    /// How often a block of this frequency ran.
    pub fn count(&self, frequency: f32) -> f32 {
        self.calls as f32 * frequency
    }

    pub fn is_hot(&self, frequency: f32) -> bool {
        self.count(frequency) >= self.hot_count as f32
    }
}
