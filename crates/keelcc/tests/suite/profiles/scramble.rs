//! Random profiles, whose counts need not add up: in a `.gcda` file, and in a module.

use fastrand::Rng;
use keel_ir::{Module, Profile};

const HEADER_WORDS: usize = 4;
const SUMMARY: u32 = 0xa100_0000;
const ARCS: u32 = 0x01a1_0000;
const VALUES: u32 = 0x01a7_0000;

pub fn scrambled(file: &[u8], seed: u64) -> Vec<u8> {
    let is_big_endian = file.starts_with(b"gcda");
    let read = if is_big_endian { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<u32> = file.as_chunks().0.iter().map(|&word| read(word)).collect();
    let (mut output, mut rest) = (words[..HEADER_WORDS].to_vec(), &words[HEADER_WORDS..]);
    let rng = &mut Rng::with_seed(seed);
    while let &[tag, length, ref after @ ..] = rest {
        let (stored, later) = after.split_at((length as i32).max(0) as usize / 4);
        let record = match tag {
            SUMMARY => vec![1, rng.u32(..) >> rng.u32(..32)],
            ARCS => halves((0..(length as i32).unsigned_abs() / 8).map(|_| count(rng))),
            VALUES => halves((0..sites(stored)).flat_map(|_| [0, 1, value(rng), count(rng)])),
            _ => stored.to_vec(),
        };
        output.extend([tag, 4 * record.len() as u32].into_iter().chain(record));
        rest = later;
    }
    let write = if is_big_endian { u32::to_be_bytes } else { u32::to_le_bytes };
    output.iter().chain(rest).flat_map(|&word| write(word)).collect()
}

/// As an embedder would supply one.
pub fn add_random_profile(module: &mut Module, seed: u64) {
    let rng = &mut Rng::with_seed(seed);
    let hot_count = count(rng);
    for function in module.functions.values_mut().flatten() {
        module.symbols[function.symbol].attributes.profile =
            Some(Profile::new(count(rng), hot_count));
        for block in function.all_blocks() {
            let edges = &mut function[block].edges;
            if edges.len() > 1 {
                edges.iter_mut().for_each(|edge| edge.weight = (count(rng) as u32).max(1));
            }
        }
    }
}

fn halves(counters: impl Iterator<Item = u64>) -> Vec<u32> {
    counters.flat_map(|counter| [counter as u32, (counter >> 32) as u32]).collect()
}

/// Each has a total and a length, and then so many pairs of counters.
fn sites(mut words: &[u32]) -> usize {
    let mut sites = 0;
    while let &[_, _, pairs, _, ref rest @ ..] = words {
        (sites, words) = (sites + 1, &rest[4 * pairs as usize..]);
    }
    sites
}

fn count(rng: &mut Rng) -> u64 {
    match rng.u8(..16) {
        0..4 => 0,
        4 => rng.u64(..),
        _ => rng.u64(..) >> rng.u32(34..64),
    }
}

fn value(rng: &mut Rng) -> u64 {
    if rng.bool() { rng.u64(..17) } else { rng.i64(-2..200) as u64 }
}
