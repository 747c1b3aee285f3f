//! Seeded random programs in the IR. What the interpreter makes of one must also be what it makes
//! of the optimized program, and what the native program does.
//!
//! Linking and starting a program take longer than compiling it, so a test is a batch of programs
//! in one executable. If a batch fails, each of its programs is tried alone.

mod arrays;
mod case;
mod expression;
mod idiom;
mod program;
mod statement;

use std::ops::Range;

use anyhow::Result;
use libtest_mimic::Trial;
use xtask::crossing::Crossing;
use xtask::targets::{Target, X86_64};

use crate::support::{Scratch, seeds, test, test_everywhere, test_on};
use case::{Case, Mode, check_together};
use program::Size;

const LARGEST_BATCH: u64 = 100;
/// A batch shares its options, so a short run has small ones.
const FEWEST_BATCHES: u64 = 20;
/// Small programs for each seed of the test of dead-code removal.
const GRAPHS_PER_SEED: u64 = 250;
/// Programs for each seed of the test of vectors.
const ARRAYS_PER_SEED: u64 = 25;

/// Seeds that reach what few others do.
const RARE_CASES: [(&str, u64); 3] = [
    ("an_edge_uses_a_hoisted_address", 105_375),
    ("flags_outlive_a_region", 112_952),
    ("flags_outlive_a_region_in_a_loop", 132_110),
];

pub fn tests() -> Vec<Trial> {
    let all = seeds(140);
    let size = ((all.end - all.start) / FEWEST_BATCHES).clamp(1, LARGEST_BATCH);
    let compiled = all.clone().step_by(size as usize).flat_map(|first| {
        let batch = first..all.end.min(first + size);
        test_everywhere(&format!("random::compiled::{batch:?}"), move |scratch| {
            check_batch(batch.clone(), Size::Large, &modes("-O2", scratch.target, first), scratch)
        })
    });
    let dead_code = seeds(8).map(|number| {
        let batch = number * GRAPHS_PER_SEED..(number + 1) * GRAPHS_PER_SEED;
        test(&format!("random::dead_code::{number}"), move |scratch| {
            check_batch(batch, Size::Small, &[Mode::DeadCodeAlone], scratch)
        })
    });
    let arrays = seeds(4).flat_map(|number| {
        let batch = number * ARRAYS_PER_SEED..(number + 1) * ARRAYS_PER_SEED;
        test_everywhere(&format!("random::arrays::{number}"), move |scratch| {
            check_batch(batch.clone(), Size::Arrays, &modes("-O3", scratch.target, number), scratch)
        })
    });
    let rare = RARE_CASES.map(|(name, seed)| {
        test_on(X86_64, &format!("random::{name}"), &[], move |scratch| {
            check_batch(
                seed..seed + 1,
                Size::Large,
                &[Mode::RandomDecisions("-O2".into())],
                scratch,
            )
        })
    });
    compiled.chain(dead_code).chain(arrays).chain(rare).collect()
}

/// Two crossings: one at `level`, for half of the seeds with random decisions, and one at any level.
fn modes(level: &'static str, target: Target, seed: u64) -> [Mode; 2] {
    let rng = &mut fastrand::Rng::with_seed(seed);
    let first = Crossing::new(target, rng.u64(..)).at(level).to_string();
    let second = Crossing::new(target, rng.u64(..)).to_string();
    [
        if rng.bool() { Mode::RandomDecisions(first) } else { Mode::Options(first) },
        Mode::Options(second),
    ]
}

fn check_batch(batch: Range<u64>, size: Size, modes: &[Mode], scratch: &Scratch) -> Result<()> {
    let mut cases = Vec::new();
    for seed in batch {
        cases.push(Case::new(seed, size, scratch.target)?);
    }
    for mode in modes {
        if let Err(error) = check_together(&cases, mode, scratch) {
            cases.into_iter().try_for_each(|case| case.check_alone(mode, scratch))?;
            return Err(error.context("the programs fail only together"));
        }
    }
    Ok(())
}
