//! Keel's target-independent optimizer.
