//! Keel's IR: an SSA graph in which every node has a block.
//!
//! A [`Module`] holds symbols and [`Function`]s, which a [`FunctionBuilder`] makes. A [`Target`]
//! describes a processor and its costs. `docs/ir.md` gives the meaning of it all.

pub mod analysis;
mod builder;
pub mod compiled;
mod cost;
mod entities;
pub mod fold;
mod graph;
mod module;
mod remark;
mod target;
mod types;

pub use builder::*;
pub use cost::*;
pub use cranelift_entity::EntityRef;
pub use entities::*;
pub use graph::*;
pub use module::*;
pub use remark::*;
pub use target::*;
pub use types::*;
