//! Writes Keel's compiled functions as object files.
