//! The passes that add what a collector, or the hardening of the stack, needs at run time.

pub mod guard_stack;
pub mod probe_allocations;
pub mod prune_roots;
pub mod root_references;
