//! Keel's target-independent optimizer. It knows a target only by its description.
//!
//! `pipeline/` gives the order of the passes, and `driver.rs` takes a module's functions through it.

mod analysis;
mod context;
mod driver;
mod dump;
mod edit;
mod instrument;
mod loops;
mod lower;
mod module;
mod options;
mod pipeline;
mod rules;
mod sanitize;
mod scalar;
mod vectorize;

pub use driver::{optimize, run_passes};
pub use instrument::{coverage, profile};
pub use module::references::trim;
pub use options::{
    AddressChecks, Error, FloatFreedoms, Level, Options, Report, Sanitizer, ThreadChecks,
};
pub use pipeline::pass_names;
