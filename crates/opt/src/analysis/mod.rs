//! What passes find out before they change anything: one analysis for each question. `cache.rs` keeps
//! those that several passes ask for.

pub mod bytes;
pub mod cache;
pub mod calls;
pub mod constant_data;
pub mod control;
pub mod dirty;
pub mod folding;
pub mod library;
pub mod loops;
pub mod memory;
pub mod speculation;
pub mod throughput;
pub mod uses;
pub mod values;
