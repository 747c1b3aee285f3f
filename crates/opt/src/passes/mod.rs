//! The optional passes, one a file. `pipeline.rs` gives their order.

pub mod carry_stores;
pub mod clean_cfg;
pub mod combine_bytes;
pub mod convert_ifs;
pub mod duplicate_tails;
pub mod forward_loads;
pub mod hoist_invariants;
pub mod inline;
pub mod loop_recursion;
pub mod mark_tail_calls;
pub mod merge_stores;
pub mod merge_tests;
pub mod place_nodes;
pub mod promote_memory;
pub mod propagate_constants;
pub mod reduce_strength;
pub mod remove_dead_code;
pub mod remove_dead_stores;
pub mod rotate_loops;
pub mod scalarize;
pub mod simplify;
pub mod split_products;
pub mod tabulate_switches;
pub mod thread_jumps;
pub mod unroll_loops;
pub mod widen_counters;
