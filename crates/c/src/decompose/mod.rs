//! Takes arithmetic on complex numbers, vectors and wide integers apart into scalar operations. The
//! operands have been checked, so nothing here can fail. It happens as the tree is built, so that constants fold.

mod complex;
mod shuffle;
mod vector;
mod wide;

pub use wide::WIDE_ROUTINES;
