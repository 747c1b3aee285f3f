//! The passes that make, reshape or lighten loops.

pub mod carry_stores;
pub mod hoist_invariants;
pub mod loop_recursion;
pub mod promote_memory;
pub mod reduce_strength;
pub mod rotate_loops;
pub mod unroll_loops;
pub mod unswitch_loops;
pub mod widen_counters;
