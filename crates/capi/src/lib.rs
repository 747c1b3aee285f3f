//! The C interface of Keel's back end. `include/keel.h` is generated from these files.
//!
//! Every function trusts its pointers to be null or valid for the stated lengths, and checks all
//! else. None lets a panic through.
#![allow(unsafe_code, reason = "C passes raw pointers")]
#![allow(clippy::missing_safety_doc, reason = "the one requirement is stated above")]

mod boundary;
mod builder;
mod control;
mod enums;
mod jit;
mod module;

pub use boundary::keel_last_error;
pub use builder::*;
pub use control::*;
pub use enums::{KeelInlining, KeelKind, KeelLevel, KeelLinkage, KeelOp, KeelPassing, KeelType};
pub use jit::*;
pub use module::*;
