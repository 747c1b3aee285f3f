//! Keel's target-independent optimizer. It knows a target only by its description.
//!
//! `pipeline.rs` gives the order of the passes, and `driver/` takes a module's functions through it.

mod analysis;
mod context;
mod driver;
mod dump;
mod edit;
mod lower;
mod options;
mod passes;
mod pipeline;
mod rules;

pub use driver::{optimize, run_passes};
pub use options::{Error, Level, Options, Report};
pub use pipeline::pass_names;
