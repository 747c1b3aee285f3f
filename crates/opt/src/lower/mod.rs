//! The passes that every level runs: they reduce the IR to what code generators select from.

pub mod division;
pub mod drop_freezes;
pub mod expand_operations;
pub mod expand_vectors;
pub mod expand_wide;
pub mod lower_switches;
pub mod memory;
pub mod missing;
mod pair;
pub mod resolve_queries;
pub mod resolve_sizes;
pub mod rounding;
mod runtime;
mod signatures;
pub mod spill_results;
pub mod split_aggregates;

pub use runtime::{DECLARE_RUNTIME, Runtime};
pub use signatures::LoweredSignatures;
