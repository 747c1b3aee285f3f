//! Keel's SSA graph, its builder and the description of a target.
