//! The passes that make vector code of scalar code.

pub mod blocks;
pub mod defer_totals;
pub mod loops;
