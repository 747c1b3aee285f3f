//! Takes arithmetic on complex numbers and vectors apart into scalar operations. The operands have
//! been checked, so nothing here can fail. It happens as the tree is built, so that constants fold.

mod complex;
mod shuffle;
mod vector;
