//! The passes that make, reshape or lighten loops.

pub mod carry_stores;
pub mod hoist_invariants;
pub mod interchange_loops;
pub mod loop_recursion;
pub mod merge_counters;
pub mod pin_places;
pub mod promote_memory;
pub mod reduce_strength;
pub mod repeat_bodies;
pub mod replace_loops;
pub mod rotate_loops;
pub mod shorten_chains;
pub mod unroll_loops;
pub mod unswitch_loops;
pub mod widen_counters;
