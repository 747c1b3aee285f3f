//! The sanitizers: what they report, what they leave out, and their options.

mod options;
mod random;
mod reports;

use libtest_mimic::Trial;
use xtask::targets::{SPARC64, Target};

pub fn tests() -> Vec<Trial> {
    [reports::tests, random::tests, options::tests].into_iter().flat_map(|group| group()).collect()
}

/// Whether gcc has a runtime for `-fsanitize=address` there.
fn has_shadow(target: Target) -> bool {
    target != SPARC64
}
