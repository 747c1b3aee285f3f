//! What passes find out before they change anything. Like the analyses in `keel-ir`, each is a
//! snapshot, computed when a pass needs it.

pub mod address;
pub mod alias;
pub mod bits;
pub mod bounds;
pub mod bytes;
pub mod calls;
pub mod comparison;
pub mod control;
pub mod escape;
pub mod folding;
pub mod footprint;
pub mod induction;
pub mod linear;
pub mod memory;
pub mod object_size;
pub mod speculation;
pub mod summary;
pub mod throughput;
pub mod uses;
