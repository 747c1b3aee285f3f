//! A C compiler that stands in for gcc, and tools for Keel's IR.
