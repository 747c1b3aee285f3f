//! The half of code generation that every target shares. `docs/back-end.md` is the tour.
//!
//! A target implements [`Isa`], and [`Pipeline`] takes each function from IR to bytes.

pub mod asm;
mod debug;
pub mod emit;
mod error;
mod exceptions;
pub mod frame;
pub mod instruction_info;
mod layout;
pub mod lower;
pub mod mir;
mod options;
mod pipeline;
mod regalloc;
pub mod schedule;
#[cfg(test)]
mod toy;
mod trace;

pub use error::Error;
pub use options::{Candidate, CustomSelector, Options, ReturnSigning, SelectorKind, Switches};
pub use pipeline::{Generator, Isa, Pipeline};
