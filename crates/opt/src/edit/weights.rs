//! Gives edges their weights, so that what was never taken stays apart from what is only rare.

use keel_ir::analysis::Frequencies;
use keel_ir::{Block, Edge, Function};

/// The weight of an edge that is always taken.
const CERTAIN: f64 = (1 << 28) as f64;
/// Frequencies are averages over all callers, so no edge is taken to lose all that passes it.
const LEAST_KEPT: f32 = 1.0 / 64.0;

fn scaled(amount: f64, scale: f64) -> u32 {
    if amount > 0.0 { ((amount * scale) as u32).max(Edge::UNLIKELY + 1) } else { Edge::UNLIKELY }
}

/// A chance of zero means never.
pub fn of_chance(chance: f32) -> u32 {
    scaled(chance.into(), CERTAIN)
}

/// An edge that was never taken counts as a small part of one that was taken once.
pub fn set_counts(edges: &mut [Edge], counts: &[u64]) {
    let highest = counts.iter().copied().fold(1, u64::max) as f64;
    let scale = f64::from(Edge::LIKELY).min(CERTAIN / highest);
    for (edge, &count) in edges.iter_mut().zip(counts) {
        edge.weight = scaled(count as f64, scale);
    }
}

/// The odds against one that a loop goes on, if it takes so many of these iterations in each round.
/// They stay below those that would make its exit cold.
pub fn odds_of_rounds(iterations: u64, per_round: u32) -> u32 {
    (iterations / u64::from(per_round)).clamp(1, u64::from(Edge::LIKELY - 1)) as u32
}

/// The chance of each of a block's edges, if they have weights. That of an unlikely one is zero.
pub fn chances(function: &Function, block: Block) -> Option<Vec<f32>> {
    let data = Some(&function[block]).filter(|data| data.has_weights())?;
    let total: f32 = data.edges.iter().map(|edge| edge.weight as f32).sum();
    let chance = |(edge, is_unlikely): (&Edge, bool)| {
        if is_unlikely { 0.0 } else { edge.weight as f32 / total }
    };
    Some(data.edges.iter().zip(data.unlikely_edges()).map(chance).collect())
}

/// For a measured block that some of its runs now skip: each with the edge that it would have taken, and its frequency.
pub fn divert(
    function: &mut Function,
    frequencies: &Frequencies,
    block: Block,
    skipping: impl IntoIterator<Item = (usize, f32)>,
) {
    let Some(before) = chances(function, block) else { return };
    let mut after = before.clone();
    for (index, frequency) in skipping {
        let less = after[index] - frequency / frequencies.block(block);
        after[index] = less.max(before[index] * LEAST_KEPT);
    }
    let total: f32 = after.iter().sum();
    for (edge, chance) in function[block].edges.iter_mut().zip(after) {
        edge.weight = of_chance(chance / total);
    }
}

/// The first block that has weights on only some of its edges, which an edit must have dropped.
pub fn find_incomplete(function: &Function, blocks: &[Block]) -> Option<Block> {
    let has_some = |block: Block| function[block].edges.iter().any(|edge| edge.weight != 0);
    blocks.iter().copied().find(|&block| has_some(block) && !function[block].has_weights())
}
