//! Keel's machine IR, scheduler and register allocator.
