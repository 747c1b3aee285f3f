//! How often each block runs for one call of its function, from the edges' probabilities.
//!
//! After Wu and Larus: inner loops first, the chance of coming back to a header gives the number
//! of times that the loop runs. The back edges of irreducible cycles are ignored. Measured weights
//! deserve more: [`flow`] solves for them exactly.

use cranelift_entity::EntityRef;

use super::probability::Estimator;
use super::{Cfg, Loops, flow};
use crate::{Block, Function};

/// No loop is taken to run more often for each entry, not even an endless one.
const MOST_ITERATIONS: f32 = 100.0;
/// Keeps the frequencies of deep nests finite, and those of long chains of tests above zero.
const FREQUENCY_RANGE: (f32, f32) = (1e-9, 1e15);
/// An edge with less than this part of an even share was marked unlikely, or leads to an error.
const COLD_SHARE: f32 = 1.0 / 500.0;

#[derive(Clone, Copy, Debug, Default)]
struct BlockFrequency {
    frequency: f32,
    first_edge: u32,
    edge_count: u32,
    cold: bool,
}

#[derive(Clone, Debug)]
pub struct Frequencies {
    blocks: Vec<BlockFrequency>,
    probabilities: Vec<f32>,
    /// By edge, if the function is measured: whether it was never taken.
    untaken: Vec<bool>,
}

impl Frequencies {
    pub(super) fn compute(function: &Function, cfg: &Cfg) -> Frequencies {
        let loops = cfg.loops();
        let blocks = vec![BlockFrequency::default(); function.block_count()];
        let probabilities = Vec::with_capacity(2 * cfg.order().len());
        let mut result = Frequencies { blocks, probabilities, untaken: Vec::new() };
        let estimator = Estimator::new(function, cfg, loops);
        for &block in cfg.order() {
            result.blocks[block.index()].first_edge = result.probabilities.len() as u32;
            result.blocks[block.index()].edge_count = function[block].edges.len() as u32;
            estimator.estimate(block, &mut result.probabilities);
        }
        if function.is_measured {
            result.follow_measurements(function, cfg);
            return result;
        }
        let mut iterations = vec![1.0; loops.count()];
        for id in loops.all() {
            let header = loops.header(id);
            result.propagate(cfg, loops, loops.blocks(id), &iterations);
            let latches =
                cfg.predecessors(header).iter().filter(|edge| loops.contains(id, edge.block));
            let comes_back: f32 = latches.map(|edge| result.edge(edge.block, edge.edge())).sum();
            iterations[id.index()] = 1.0 / (1.0 - comes_back).max(1.0 / MOST_ITERATIONS);
        }
        result.propagate(cfg, loops, cfg.order(), &iterations);
        result
    }

    fn follow_measurements(&mut self, function: &Function, cfg: &Cfg) {
        let mut untaken = Vec::with_capacity(self.probabilities.len());
        for &block in cfg.order() {
            let data = &function[block];
            match data.has_weights() {
                true => untaken.extend(data.unlikely_edges()),
                false => untaken.extend((0..data.edges.len()).map(|it| self.is_rare(block, it))),
            }
        }
        self.untaken = untaken;
        let frequencies = flow::solve(function, cfg, |block, index| self.probability(block, index));
        for (&block, frequency) in cfg.order().iter().zip(frequencies) {
            let entry = &mut self.blocks[block.index()];
            entry.frequency = (frequency as f32).clamp(FREQUENCY_RANGE.0, FREQUENCY_RANGE.1);
            entry.cold = true;
        }
        let mut reached = vec![Block::ENTRY];
        while let Some(block) = reached.pop() {
            if std::mem::replace(&mut self.blocks[block.index()].cold, false) {
                let edges = function.successors(block).enumerate();
                reached.extend(edges.filter(|it| !self.is_cold_edge(block, it.0)).map(|it| it.1));
            }
        }
    }

    /// Scales all frequencies down, if need be, so that none is above `most`.
    pub fn fit_under(&mut self, most: f32) {
        let highest = self.blocks.iter().map(|it| it.frequency).fold(most, f32::max);
        self.blocks.iter_mut().for_each(|it| it.frequency *= most / highest);
    }

    /// Sets the frequencies of a region, in reverse postorder, for one run of its first block.
    fn propagate(&mut self, cfg: &Cfg, loops: &Loops, region: &[Block], iterations: &[f32]) {
        self.blocks[region[0].index()].frequency = 1.0;
        self.blocks[region[0].index()].cold = false;
        for &block in &region[1..] {
            let (mut frequency, mut cold) = (0.0, true);
            for edge in
                cfg.predecessors(block).iter().filter(|edge| !cfg.is_back_edge(edge.block, block))
            {
                frequency += self.edge(edge.block, edge.edge());
                cold &= self.is_cold_edge(edge.block, edge.edge());
            }
            frequency *= loops.headed_by(block).map_or(1.0, |id| iterations[id.index()]);
            let entry = &mut self.blocks[block.index()];
            (entry.frequency, entry.cold) =
                (frequency.clamp(FREQUENCY_RANGE.0, FREQUENCY_RANGE.1), cold);
        }
    }

    /// The entry block's is 1.
    #[inline]
    pub fn block(&self, block: Block) -> f32 {
        self.blocks[block.index()].frequency
    }

    /// The chance that a block, once it runs, leaves by its edge number `index`.
    #[inline]
    pub fn probability(&self, block: Block, index: usize) -> f32 {
        self.probabilities[self.blocks[block.index()].first_edge as usize + index]
    }

    #[inline]
    pub fn edge(&self, block: Block, index: usize) -> f32 {
        self.block(block) * self.probability(block, index)
    }

    /// Whether every path to a block takes an edge that is marked unlikely, leads to an error, or
    /// was measured and never taken.
    #[inline]
    pub fn is_cold(&self, block: Block) -> bool {
        self.blocks[block.index()].cold
    }

    #[inline]
    pub fn is_cold_edge(&self, block: Block, index: usize) -> bool {
        let untaken = self.untaken.get(self.blocks[block.index()].first_edge as usize + index);
        self.is_cold(block) || untaken.copied().unwrap_or_else(|| self.is_rare(block, index))
    }

    #[inline]
    fn is_rare(&self, block: Block, index: usize) -> bool {
        let fair_shares =
            self.probability(block, index) * self.blocks[block.index()].edge_count as f32;
        fair_shares < COLD_SHARE
    }
}
