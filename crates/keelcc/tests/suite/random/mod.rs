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
use keel_backend::Level;
use libtest_mimic::Trial;
use xtask::targets::X86_64;

use crate::support::{Scratch, seeds, test, test_everywhere, test_on};
use case::{Case, Mode, check_together};
use program::Size;

const LARGEST_BATCH: u64 = 100;
/// Small programs for each seed of the test of dead-code removal.
const GRAPHS_PER_SEED: u64 = 250;
/// Programs for each seed of the test of vectors.
const ARRAYS_PER_SEED: u64 = 25;

/// A batch is compiled in one of the first modes, and in one of the second. The counts share no
/// factor, so that all pairs occur.
const OPTIMIZING: [Mode; 2] = [Mode::Level(Level::Speed), Mode::RandomDecisions];
const OTHERS: [Mode; 7] = [
    Mode::Level(Level::None),
    Mode::Level(Level::Size),
    Mode::Level(Level::Basic),
    Mode::Level(Level::Debug),
    Mode::Library,
    Mode::FixedAddress,
    Mode::Assembly,
];

/// Seeds that reach what few others do.
const RARE_CASES: [(&str, u64); 3] = [
    ("an_edge_uses_a_hoisted_address", 105_375),
    ("flags_outlive_a_region", 112_952),
    ("flags_outlive_a_region_in_a_loop", 132_110),
];

pub fn tests() -> Vec<Trial> {
    let all = seeds(140);
    let pairs = (OPTIMIZING.len() * OTHERS.len()) as u64;
    let size = ((all.end - all.start) / pairs).clamp(1, LARGEST_BATCH);
    let compiled = all.clone().step_by(size as usize).enumerate().flat_map(|(number, first)| {
        let batch = first..all.end.min(first + size);
        let modes = [OPTIMIZING[number % OPTIMIZING.len()], OTHERS[number % OTHERS.len()]];
        test_everywhere(&format!("random::compiled::{batch:?}"), move |scratch| {
            check_batch(batch.clone(), Size::Large, &modes, scratch)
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
        let modes = [Mode::Vectorized, OTHERS[number as usize % OTHERS.len()]];
        test_everywhere(&format!("random::arrays::{number}"), move |scratch| {
            check_batch(batch.clone(), Size::Arrays, &modes, scratch)
        })
    });
    let rare = RARE_CASES.map(|(name, seed)| {
        test_on(X86_64, &format!("random::{name}"), &[], move |scratch| {
            check_batch(seed..seed + 1, Size::Large, &[Mode::RandomDecisions], scratch)
        })
    });
    compiled.chain(dead_code).chain(arrays).chain(rare).collect()
}

fn check_batch(batch: Range<u64>, size: Size, modes: &[Mode], scratch: &Scratch) -> Result<()> {
    let mut cases = Vec::new();
    for seed in batch {
        cases.push(Case::new(seed, size, scratch.target)?);
    }
    for &mode in modes {
        if let Err(error) = check_together(&cases, mode, scratch) {
            cases.into_iter().try_for_each(|case| case.check_alone(mode, scratch))?;
            return Err(error.context("the programs fail only together"));
        }
    }
    Ok(())
}
