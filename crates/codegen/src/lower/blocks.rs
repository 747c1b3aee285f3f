//! The machine function's blocks: one for each of the IR's, each followed by one for each of its
//! edges that may need code of its own. A block that only returns is left out, and each edge to it
//! returns instead, with the result computed straight into its register.

use keel_ir::analysis::{Cfg, Frequencies};
use keel_ir::{EntityRef, Kind, Op, Type};

use crate::mir::{self, Block, BlockData, Edge, weight_of};

#[derive(Default)]
pub struct Blocks {
    /// By machine block: the IR block that it stands for, or the edge of that block.
    origins: Vec<(keel_ir::Block, Option<usize>)>,
    /// By IR block: its machine block, and where its edges start in `destinations`.
    images: Vec<(Block, usize)>,
    /// By IR edge: the machine block for it, if it has one, and its target.
    destinations: Vec<(Option<Block>, keel_ir::Block)>,
    /// By IR block.
    copied_returns: Vec<bool>,
    /// By IR block: the last edge to it of the block at hand.
    last_edge: Vec<Option<(keel_ir::Block, usize)>>,
}

fn is_shared_return(ir: &keel_ir::Function, cfg: &Cfg, block: keel_ir::Block) -> bool {
    let data = &ir[block];
    cfg.is_reachable(block)
        && cfg.predecessors(block).len() > 1
        && ir[data.terminator].op == Op::Return
        && data.nodes.iter().all(|&value| ir[value].op.kind() == Kind::Marker)
        // Such a value could be computed on the spot only once.
        && ir.operands(data.terminator).iter().all(|&result| ir.ty(result) != Type::F80)
}

impl Blocks {
    pub fn origin(&self, block: Block) -> (keel_ir::Block, Option<usize>) {
        self.origins[block.index()]
    }

    pub fn image(&self, block: keel_ir::Block) -> Block {
        self.images[block.index()].0
    }

    pub fn is_copied_return(&self, block: keel_ir::Block) -> bool {
        self.copied_returns[block.index()]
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
        optimize: bool,
        mir: &mut mir::Function,
    ) {
        self.origins.clear();
        self.destinations.clear();
        self.images.clear();
        self.images.resize(ir.block_count(), (Block::ENTRY, 0));
        self.last_edge.clear();
        self.last_edge.resize(ir.block_count(), None);
        self.copied_returns.clear();
        self.copied_returns
            .extend(ir.all_blocks().map(|block| optimize && is_shared_return(ir, cfg, block)));
        let kept: Vec<_> =
            cfg.order().iter().copied().filter(|&block| !self.is_copied_return(block)).collect();
        for &block in &kept {
            let image =
                self.add(mir, (block, None), frequencies.block(block), frequencies.is_cold(block));
            self.images[block.index()] = (image, self.destinations.len());
            for edge in 0..ir[block].edges.len() {
                self.add_edge(ir, cfg, frequencies, mir, block, edge);
            }
        }
        for &block in &kept {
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
                None if self.is_copied_return(edge.target) => continue,
                None => Edge { to, weight: weight_of(frequencies.edge(block, index)) },
                Some(own) if self.origin(own).1 == Some(index) => {
                    let weight = mir.blocks[own].weight;
                    if !self.is_copied_return(edge.target) {
                        mir.blocks[own].successors.push(Edge { to, weight });
                    }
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
