//! Post-dominators and control dependence.
//!
//! A block is control dependent on a branch if one of the branch's edges is sure to lead to it and
//! another may avoid it. Each region from which no path leaves gets a virtual exit.

use std::collections::VecDeque;

use cranelift_entity::packed_option::PackedOption;
use keel_ir::analysis::{Cfg, Groups, immediate_dominators};
use keel_ir::{Block, EntityRef, Function};
use smallvec::SmallVec;

/// Many branches into one chain of blocks make a relation of quadratic size.
pub const MOST_CONTROLLERS: usize = 64;

pub struct ControlDependence {
    /// `None` stands for the exit.
    post_dominators: Vec<PackedOption<Block>>,
    controllers: Groups<Block, Block>,
    distances: Vec<u32>,
    virtual_exits: Vec<Block>,
}

impl ControlDependence {
    /// Virtual exits go to the blocks in `endless` where that is enough. `None` if blocks depend
    /// on more than [`MOST_CONTROLLERS`] branches on average.
    pub fn compute(function: &Function, cfg: &Cfg, endless: &[Block]) -> Option<ControlDependence> {
        let mut search = ReverseSearch {
            seen: vec![false; function.block_count()],
            postorder: Vec::with_capacity(cfg.order().len()),
        };
        let mut exits: Vec<Block> =
            cfg.order().iter().copied().filter(|&block| function[block].edges.is_empty()).collect();
        let real_exits = exits.len();
        exits.iter().for_each(|&exit| search.visit(cfg, exit));
        for &block in endless.iter().rev().chain(cfg.order().iter().rev()) {
            if !search.seen[block.index()] {
                exits.push(block);
                search.visit(cfg, block);
            }
        }
        let distances = distances_to(function, cfg, &exits);
        let post_dominators = post_dominators(function, &search.postorder, &distances);
        Some(ControlDependence {
            controllers: controllers(function, cfg, &post_dominators)?,
            post_dominators,
            distances,
            virtual_exits: exits.split_off(real_exits),
        })
    }

    /// The blocks whose branches decide whether `block` runs.
    pub fn controllers(&self, block: Block) -> &[Block] {
        self.controllers.get(block)
    }

    pub fn immediate_post_dominator(&self, block: Block) -> Option<Block> {
        self.post_dominators[block.index()].expand()
    }

    /// The number of edges on the shortest path to an exit.
    pub fn distance_to_exit(&self, block: Block) -> u32 {
        self.distances[block.index()]
    }

    pub fn virtual_exits(&self) -> &[Block] {
        &self.virtual_exits
    }
}

fn controllers(
    function: &Function,
    cfg: &Cfg,
    post_dominators: &[PackedOption<Block>],
) -> Option<Groups<Block, Block>> {
    let mut pairs = Vec::with_capacity(2 * cfg.order().len());
    let mut last_branch: Vec<PackedOption<Block>> = vec![None.into(); function.block_count()];
    for &branch in cfg.order().iter().filter(|&&block| function[block].edges.len() > 1) {
        for successor in function.successors(branch) {
            let mut runner = PackedOption::from(successor);
            while runner != post_dominators[branch.index()]
                && let Some(block) = runner.expand()
                && std::mem::replace(&mut last_branch[block.index()], branch.into())
                    != branch.into()
            {
                pairs.push((block, branch));
                runner = post_dominators[block.index()];
            }
        }
        if pairs.len() > MOST_CONTROLLERS * cfg.order().len() {
            return None;
        }
    }
    Some(Groups::collect(function.block_count(), pairs.iter().copied()))
}

struct ReverseSearch {
    seen: Vec<bool>,
    postorder: Vec<Block>,
}

impl ReverseSearch {
    fn visit(&mut self, cfg: &Cfg, exit: Block) {
        self.seen[exit.index()] = true;
        let mut stack = SmallVec::<[_; 32]>::new();
        stack.push((exit, cfg.predecessors(exit).iter()));
        while let Some((block, edges)) = stack.last_mut() {
            if let Some(edge) = edges.find(|edge| !self.seen[edge.block.index()]) {
                self.seen[edge.block.index()] = true;
                stack.push((edge.block, cfg.predecessors(edge.block).iter()));
            } else {
                self.postorder.push(*block);
                stack.pop();
            }
        }
    }
}

fn distances_to(function: &Function, cfg: &Cfg, exits: &[Block]) -> Vec<u32> {
    let mut distances = vec![u32::MAX; function.block_count()];
    exits.iter().for_each(|exit| distances[exit.index()] = 0);
    let mut queue: VecDeque<Block> = exits.iter().copied().collect();
    while let Some(block) = queue.pop_front() {
        for edge in cfg.predecessors(block) {
            if distances[edge.block.index()] == u32::MAX {
                distances[edge.block.index()] = distances[block.index()] + 1;
                queue.push_back(edge.block);
            }
        }
    }
    distances
}

/// Dominators of the reversed graph, in which node 0 is the one exit.
fn post_dominators(
    function: &Function,
    postorder: &[Block],
    distances: &[u32],
) -> Vec<PackedOption<Block>> {
    let block_at = |number: usize| postorder[postorder.len() - number];
    let mut numbers = vec![0; function.block_count()];
    (1..=postorder.len()).for_each(|number| numbers[block_at(number).index()] = number);
    let reversed_predecessors = |number: usize| {
        let block = block_at(number);
        let exit = (distances[block.index()] == 0).then_some(0);
        function.successors(block).map(|successor| numbers[successor.index()]).chain(exit)
    };
    let parents = immediate_dominators(postorder.len() + 1, reversed_predecessors);
    let parent_of = |&number: &usize| {
        Some(parents[number] as usize).filter(|&parent| parent != 0).map(block_at).into()
    };
    numbers.iter().map(parent_of).collect()
}
