//! Keel's IR: an SSA graph in which every node has a block.
//!
//! A [`Module`] holds symbols and [`Function`]s, which a [`FunctionBuilder`] makes. A [`Target`]
//! describes a processor and its costs. `docs/ir.md` gives the meaning of it all.

pub mod analysis;
pub mod binary;
mod builder;
mod cost;
pub mod debug;
mod entities;
pub mod fold;
mod graph;
pub mod interpret;
pub mod link;
mod module;
#[doc(hidden)]
pub mod nonlocal;
pub mod pass_clock;
mod remark;
mod shape;
mod target;
pub mod text;
pub mod trace;
mod types;
mod vector;
pub mod verify;

pub use builder::*;
pub use cost::*;
pub use cranelift_entity::EntityRef;
pub use entities::*;
pub use graph::*;
pub use module::*;
pub use remark::*;
pub use target::*;
pub use types::*;
pub use vector::*;
