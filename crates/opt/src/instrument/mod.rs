//! The passes that add what a collector, a profiler or the hardening of the stack needs at run time.

pub mod announce_calls;
pub mod counters;
pub mod coverage;
pub mod guard_stack;
pub mod probe_allocations;
pub mod profile;
pub mod prune_roots;
pub mod root_references;
