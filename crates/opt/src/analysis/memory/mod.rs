//! Memory: objects and their sizes, where their addresses go, and what may overlap.

pub mod address;
pub mod alias;
pub mod chain;
pub mod escape;
pub mod footprint;
pub mod object;
pub mod object_size;
pub mod stretch;
pub mod walk;
