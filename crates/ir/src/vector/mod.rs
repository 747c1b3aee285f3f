//! Vectors: how operations divide them into lanes, what they compute, and what a target has.
//!
//! A vector type has a size and no lanes, so a cast between vectors is no node at all. Lane 0 is
//! at the lowest address. A vector is never poison: a lane that would be holds arbitrary bits.

mod bits;
mod idioms;
mod lanes;
mod patterns;
mod support;

pub use bits::VectorBits;
pub use idioms::{Idiom, Saturation};
pub use lanes::Lanes;
pub use patterns::{Extreme, LaneIndices};
pub use support::{Feature, FeatureGroup, Features, VectorQuery, Vectors};
