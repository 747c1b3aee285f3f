//! The processors that Keel compiles for.
