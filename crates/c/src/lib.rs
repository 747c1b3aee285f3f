//! Keel's C front end.
