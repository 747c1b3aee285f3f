//! The passes that improve one function, whatever its loops. The pipeline gives their order.

pub mod cheapen_calls;
pub mod clean_cfg;
pub mod combine_bytes;
pub mod convert_ifs;
pub mod duplicate_tails;
pub mod forward_loads;
pub mod localize_allocations;
pub mod mark_tail_calls;
pub mod merge_stores;
pub mod merge_tests;
pub mod place_nodes;
pub mod propagate_constants;
pub mod remove_dead_code;
pub mod remove_dead_stores;
pub mod remove_partial_redundancies;
pub mod scalarize;
pub mod simplify;
pub mod split_products;
pub mod tabulate_switches;
pub mod thread_jumps;
