//! The machine function's blocks: one for each of the IR's, each followed by one for each of its
//! edges that may need code of its own.

use keel_ir::analysis::{Cfg, Frequencies};
use keel_ir::{EntityRef, Op};

use crate::mir::{self, Block, BlockData, Edge, weight_of};

#[derive(Default)]
pub struct Blocks {
    /// By machine block: the IR block that it stands for, or the edge of that block.
    origins: Vec<(keel_ir::Block, Option<usize>)>,
    /// By IR block: its machine block, and where its edges start in `destinations`.
    images: Vec<(Block, usize)>,
    /// By IR edge: the machine block for it, if it has one, and its target.
    destinations: Vec<(Option<Block>, keel_ir::Block)>,
    /// By IR block: the last edge to it of the block at hand.
    last_edge: Vec<Option<(keel_ir::Block, usize)>>,
}

impl Blocks {
    pub fn origin(&self, block: Block) -> (keel_ir::Block, Option<usize>) {
        self.origins[block.index()]
    }

    /// Where the terminator of `block` goes to take this edge.
    pub fn destination(&self, block: keel_ir::Block, edge: usize) -> Block {
        let (own, target) = self.destinations[self.images[block.index()].1 + edge];
        own.unwrap_or(self.images[target.index()].0)
    }

    pub fn create(
        &mut self,
        ir: &keel_ir::Function,
        cfg: &Cfg,
        frequencies: &Frequencies,
        mir: &mut mir::Function,
    ) {
        self.origins.clear();
        self.destinations.clear();
        self.images.clear();
        self.images.resize(ir.block_count(), (Block::ENTRY, 0));
        self.last_edge.clear();
        self.last_edge.resize(ir.block_count(), None);
        for &block in cfg.order() {
            let image =
                self.add(mir, (block, None), frequencies.block(block), frequencies.is_cold(block));
            self.images[block.index()] = (image, self.destinations.len());
            for edge in 0..ir[block].edges.len() {
                self.add_edge(ir, cfg, frequencies, mir, block, edge);
            }
        }
        for &block in cfg.order() {
            self.connect(ir, frequencies, mir, block);
        }
        self.find_labels(ir, cfg, mir);
    }

    fn add(
        &mut self,
        mir: &mut mir::Function,
        origin: (keel_ir::Block, Option<usize>),
        frequency: f32,
        cold: bool,
    ) -> Block {
        self.origins.push(origin);
        mir.blocks.push(BlockData { weight: weight_of(frequency), cold, ..BlockData::default() })
    }

    fn add_edge(
        &mut self,
        ir: &keel_ir::Function,
        cfg: &Cfg,
        frequencies: &Frequencies,
        mir: &mut mir::Function,
        block: keel_ir::Block,
        index: usize,
    ) {
        let (op, edges) = (ir.terminator(block).op, &ir[block].edges);
        let target = edges[index].target;
        let frequency = frequencies.edge(block, index);
        let is_plain = edges[index].args.is_empty() && cfg.predecessors(target).len() == 1;
        let twin =
            self.last_edge[target.index()].replace((block, index)).filter(|&(source, twin)| {
                source == block && op != Op::Branch && edges[twin].args == edges[index].args
            });
        let own = if op == Op::Jump || is_plain {
            None
        } else if let Some((_, twin)) = twin {
            let shared = self.destination(block, twin);
            mir.blocks[shared].weight += weight_of(frequency);
            Some(shared)
        } else {
            let cold = frequencies.is_cold_edge(block, index) || frequencies.is_cold(target);
            Some(self.add(mir, (block, Some(index)), frequency, cold))
        };
        self.destinations.push((own, target));
    }

    fn connect(
        &self,
        ir: &keel_ir::Function,
        frequencies: &Frequencies,
        mir: &mut mir::Function,
        block: keel_ir::Block,
    ) {
        let (image, first) = self.images[block.index()];
        for (index, edge) in ir[block].edges.iter().enumerate() {
            let to = self.images[edge.target.index()].0;
            let successor = match self.destinations[first + index].0 {
                None => Edge { to, weight: weight_of(frequencies.edge(block, index)) },
                Some(own) if self.origin(own).1 == Some(index) => {
                    let weight = mir.blocks[own].weight;
                    mir.blocks[own].successors.push(Edge { to, weight });
                    Edge { to: own, weight }
                }
                Some(_) => continue,
            };
            mir.blocks[image].successors.push(successor);
        }
    }

    fn find_labels(&self, ir: &keel_ir::Function, cfg: &Cfg, mir: &mut mir::Function) {
        for block in ir.labels.values() {
            let arrival =
                block.expand().filter(|&block| cfg.is_reachable(block)).and_then(|block| {
                    let mut edges = cfg.predecessors(block).iter();
                    let jump =
                        edges.find(|edge| ir.terminator(edge.block).op == Op::IndirectJump)?;
                    Some(self.destination(jump.block, jump.edge()))
                });
            mir.labels.push(arrival);
        }
    }
}
