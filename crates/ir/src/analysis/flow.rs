//! The frequencies that follow exactly from the probabilities of the edges, whatever the graph's shape.
//!
//! It is Gaussian elimination, from the last block to the first. Nothing is subtracted, so a loop
//! that is left once in a billion rounds comes out as precisely as any other.

use smallvec::SmallVec;

use super::Cfg;
use crate::{Block, Function};

/// For a loop that nothing leaves.
const MOST_ITERATIONS: f64 = 1e9;
/// Bounds the work for a tangle of cycles: from one block, the least likely further ways back are dropped.
const MOST_WAYS_BACK: usize = 32;

/// The chance of getting to the block of a rank.
#[derive(Clone, Copy)]
struct Way {
    rank: usize,
    chance: f64,
}

/// Sorted by rank.
type Ways = SmallVec<[Way; 4]>;

/// Where control goes from a block, if the later blocks are looked through.
#[derive(Clone, Default)]
struct Row {
    /// To the later blocks that it reaches without passing an earlier one of them.
    onward: Ways,
    /// To earlier blocks, once it has stopped coming back to this one.
    back: Ways,
    /// The same, out of the function.
    leaves: f64,
    iterations: f64,
}

fn add(ways: &mut Ways, rank: usize, chance: f64) {
    match ways.binary_search_by_key(&rank, |way| way.rank) {
        Ok(index) => ways[index].chance += chance,
        Err(index) => ways.insert(index, Way { rank, chance }),
    }
}

/// By rank, for one run of the entry.
pub(super) fn solve(
    function: &Function,
    cfg: &Cfg,
    probability: impl Fn(Block, usize) -> f32,
) -> Vec<f64> {
    let mut rows = vec![Row::default(); cfg.order().len()];
    for (rank, &block) in cfg.order().iter().enumerate().rev() {
        let mut ways = Ways::new();
        for (index, next) in function.successors(block).enumerate() {
            add(&mut ways, cfg.rank(next), probability(block, index).into());
        }
        rows[rank] = eliminate(&rows, rank, ways);
    }
    let mut frequencies = vec![0.0; rows.len()];
    frequencies[0] = 1.0;
    for (rank, row) in rows.iter().enumerate() {
        frequencies[rank] *= row.iterations;
        for way in &row.onward {
            frequencies[way.rank] += frequencies[rank] * way.chance;
        }
    }
    frequencies
}

fn eliminate(rows: &[Row], rank: usize, mut ways: Ways) -> Row {
    let (mut onward, mut leaves) = (Ways::new(), f64::from(ways.is_empty()));
    while let Some(&way) = ways.last().filter(|way| way.rank >= rank) {
        ways.pop();
        if way.rank > rank {
            let later = &rows[way.rank];
            later.back.iter().for_each(|it| add(&mut ways, it.rank, way.chance * it.chance));
            leaves += way.chance * later.leaves;
            onward.push(way);
        }
    }
    if ways.len() > MOST_WAYS_BACK {
        ways.sort_by(|a, b| b.chance.total_cmp(&a.chance));
        leaves += ways.drain(MOST_WAYS_BACK..).map(|way| way.chance).sum::<f64>();
        ways.sort_by_key(|way| way.rank);
    }
    let goes_back: f64 = ways.iter().map(|way| way.chance).sum();
    leaves = leaves.max(MOST_ITERATIONS.recip() - goes_back);
    let iterations = (leaves + goes_back).recip();
    ways.iter_mut().for_each(|way| way.chance *= iterations);
    Row { onward, back: ways, leaves: leaves * iterations, iterations }
}
