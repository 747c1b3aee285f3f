//! What passes find out before they change anything. Like the analyses in `keel-ir`, each is a
//! snapshot, computed when a pass needs it.

pub mod bits;
pub mod bounds;
pub mod bytes;
pub mod calls;
pub mod comparison;
pub mod control;
pub mod folding;
pub mod induction;
pub mod linear;
pub mod memory;
pub mod speculation;
pub mod throughput;
pub mod uses;
