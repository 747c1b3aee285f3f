//! Test set-up, benchmarks and long campaigns.
