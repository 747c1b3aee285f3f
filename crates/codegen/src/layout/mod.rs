//! Block layout: removes empty blocks, copies short endings into the blocks that jump to them, and
//! orders what is left so that the likeliest edges fall through and cold code comes last.

mod tails;

use std::cmp::Reverse;

use cranelift_entity::EntityRef;

use crate::Options;
use crate::frame::{Frame, Presence};
use crate::mir::{Block, BlockData, ENTRY_WEIGHT, Edge, Function, Inst, Opcode, Traits, Weight};

/// The most instructions of a computed goto's dispatch that are copied into each handler, where
/// the processor can predict each copy apart.
const DISPATCH_COPY_LIMIT: usize = 12;

/// An epilogue that restores this many registers is much longer than a jump.
const LONG_EPILOGUE: usize = 3;

/// A return that fewer of the calls take than this may cost a jump.
const RARE_RETURN: Weight = ENTRY_WEIGHT / 4;

/// A loop is aligned if it is expected to run this many times for each fall into it.
const ALIGNMENT_GAIN: Weight = 4;

/// A loop that fewer of the calls enter than this is not aligned.
const RARE_LOOP: Weight = ENTRY_WEIGHT / 16;

/// A loop with more blocks would not fit a fetch line.
const MOST_TIGHT_BLOCKS: usize = 6;

/// A block in its final position.
#[derive(Clone, Copy, Debug)]
pub struct Placed {
    pub block: Block,
    /// If it starts a hot loop.
    pub starts: Option<HotLoop>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HotLoop {
    /// It makes no call and holds no other, and ends with the block at this position.
    Tight {
        last: usize,
    },
    Other,
}

/// A block's place in a run of blocks that fall into each other.
#[derive(Clone, Copy)]
struct Chained {
    next: Option<Block>,
    has_previous: bool,
    /// For the first and the last block of a run: the one at the other end.
    other_end: Block,
}

#[derive(Default)]
pub struct Layout {
    pub order: Vec<Placed>,
    reachable: Vec<bool>,
    chains: Vec<Chained>,
    edges: Vec<(Reverse<Weight>, Block, Block)>,
}

impl Layout {
    pub fn arrange(&mut self, function: &mut Function, frame: &mut Frame, options: &Options) {
        if options.optimize {
            share_returns(function, frame, options);
        }
        bypass_empty_blocks(function, frame);
        if options.optimize && !options.keeps_places_apart {
            self.find_reachable(function);
            if tails::merge(function, frame, &self.reachable, options.optimize_size) {
                bypass_empty_blocks(function, frame);
            }
        }
        if options.optimize_size {
            // Cold code that stays in its place is reached by short jumps.
            function.blocks.values_mut().for_each(|data| data.cold = false);
        }
        if options.optimize && !options.optimize_size {
            copy_dispatches(function, frame);
        }
        self.find_reachable(function);
        self.order.clear();
        if options.optimize {
            self.form_chains(function, options);
            self.order_chains(function);
        } else {
            let blocks = function.blocks.keys().filter(|block| self.reachable[block.index()]);
            self.order.extend(blocks.map(|block| Placed { block, starts: None }));
        }
        if options.optimize && !options.optimize_size {
            self.find_hot_loops(function);
        }
    }

    fn find_reachable(&mut self, function: &Function) {
        self.reachable.clear();
        self.reachable.resize(function.blocks.len(), false);
        let mut pending = vec![Block::ENTRY];
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut self.reachable[block.index()], true) {
                pending.extend(function.blocks[block].successors.iter().map(|edge| edge.to));
            }
        }
    }

    /// Makes edges fall through, the most valuable first (after Pettis and Hansen).
    fn form_chains(&mut self, function: &Function, options: &Options) {
        self.edges.clear();
        for (from, data) in
            function.blocks.iter().filter(|(block, _)| self.reachable[block.index()])
        {
            let terminator = function.terminator(from);
            for edge in
                data.successors.iter().filter(|edge| function.blocks[edge.to].cold == data.cold)
            {
                // Falling through saves a jump altogether, but only makes a branch not taken. A
                // loop that tests at its end is best left so.
                let weight = if options.optimize_size { 1 } else { edge.weight };
                if terminator.opcode == Opcode::JUMP {
                    self.edges.push((Reverse(2 * weight), from, edge.to));
                } else if terminator.is(Traits::BRANCH) && edge.to > from {
                    self.edges.push((Reverse(weight), from, edge.to));
                }
            }
        }
        self.edges.sort_unstable();
        self.chains.clear();
        let alone = |block| Chained { next: None, has_previous: false, other_end: block };
        self.chains.extend(function.blocks.keys().map(alone));
        for &(_, from, to) in &self.edges {
            let (tail, head) = (self.chains[from.index()], self.chains[to.index()]);
            if tail.next.is_none() && !head.has_previous && tail.other_end != to {
                self.chains[from.index()].next = Some(to);
                self.chains[to.index()].has_previous = true;
                self.chains[tail.other_end.index()].other_end = head.other_end;
                self.chains[head.other_end.index()].other_end = tail.other_end;
            }
        }
    }

    /// Keeps the chains in the order of their earliest blocks, with the cold ones last.
    fn order_chains(&mut self, function: &Function) {
        let chain = |head| {
            std::iter::successors(Some(head), |block: &Block| self.chains[block.index()].next)
        };
        let is_head = |block: &Block| {
            self.reachable[block.index()] && !self.chains[block.index()].has_previous
        };
        let rank =
            |head| (head != Block::ENTRY && function.blocks[head].cold, chain(head).min(), head);
        let mut heads: Vec<_> = function.blocks.keys().filter(is_head).map(rank).collect();
        heads.sort_unstable();
        let blocks = heads.into_iter().flat_map(|(.., head)| chain(head));
        self.order.extend(blocks.map(|block| Placed { block, starts: None }));
    }

    fn find_hot_loops(&mut self, function: &Function) {
        // By block: the weight of the jumps to it from itself or further on, and the position of the last.
        let mut backward = vec![(0, 0); function.blocks.len()];
        // The nearest position from here on that no tight loop can hold.
        let mut obstacle = usize::MAX;
        for position in (1..self.order.len()).rev() {
            let block = self.order[position].block;
            if !function.terminator(block).is(Traits::INDIRECT) {
                for edge in &function.blocks[block].successors {
                    let (weight, last) = &mut backward[edge.to.index()];
                    *weight += edge.weight;
                    if !function.blocks[block].cold {
                        *last = position.max(*last);
                    }
                }
            }
            let (weight, last) = backward[block.index()];
            let previous = &function.blocks[self.order[position - 1].block];
            let falling = previous.successors.iter().filter(|edge| edge.to == block);
            let falling: Weight = falling.map(|edge| edge.weight).sum();
            let makes_calls = || {
                let blocks = self.order[position..=last].iter();
                blocks.flat_map(|it| function.insts(it.block)).any(|inst| inst.is(Traits::CALL))
            };
            // Estimates fall off quickly under conditions, so a tight loop need only repeat often.
            let is_tight = (position..obstacle.min(position + MOST_TIGHT_BLOCKS)).contains(&last)
                && weight >= ALIGNMENT_GAIN * falling.max(RARE_LOOP)
                && !makes_calls();
            let is_hot = weight >= ALIGNMENT_GAIN * falling.max(ENTRY_WEIGHT / 2);
            if is_tight || is_hot {
                obstacle = position;
                let kind = if is_tight { HotLoop::Tight { last } } else { HotLoop::Other };
                self.order[position].starts = Some(kind);
            }
        }
    }
}

/// Selection gives every path its own return. This makes those that gain nothing by it jump to a
/// common one: one for the paths with the frame, and one for those without.
fn share_returns(function: &mut Function, frame: &mut Frame, options: &Options) {
    let has_long_epilogue =
        frame.saved.len() >= LONG_EPILOGUE || options.optimize_size && frame.makes_calls;
    for presence in [Presence::Absent, Presence::Present] {
        let is_sharing = |&block: &Block| {
            let data = &function.blocks[block];
            let is_rare = options.optimize_size || data.cold || data.weight < RARE_RETURN;
            function.terminator(block).is(Traits::RETURNS)
                && (frame.presence[block] == Presence::Absent) == (presence == Presence::Absent)
                && (data.insts.len() == 1 && frame.presence[block] != Presence::Created
                    || presence == Presence::Present && has_long_epilogue && is_rare)
        };
        let sharing: Vec<Block> = function.blocks.keys().filter(is_sharing).collect();
        let [first, _, ..] = sharing[..] else { continue };
        let weight = sharing.iter().map(|&block| function.blocks[block].weight).sum();
        let cold = sharing.iter().all(|&block| function.blocks[block].cold);
        let common = function.blocks.push(BlockData { weight, cold, ..BlockData::default() });
        function.replace_insts(common, [*function.terminator(first)]);
        frame.presence[common] = presence;
        for block in sharing {
            let data = &mut function.blocks[block];
            data.successors.push(Edge { to: common, weight: data.weight });
            function.code.insts[data.range().end - 1] = Inst::shared(Opcode::JUMP);
        }
    }
}

/// Redirects what leads to a block that only jumps on.
fn bypass_empty_blocks(function: &mut Function, frame: &Frame) {
    let is_empty = |block: Block| {
        matches!(function.insts(block).iter().find(|inst| inst.opcode != Opcode::DEFINE),
            Some(inst) if inst.opcode == Opcode::JUMP)
            && frame.presence[block] != Presence::Created
    };
    // Going backwards resolves forward runs in one step each, and leaves every cycle a block.
    let mut destinations: Vec<Block> = function.blocks.keys().collect();
    for block in function.blocks.keys().rev().filter(|&block| is_empty(block)) {
        destinations[block.index()] = destinations[function.blocks[block].successors[0].to.index()];
    }
    let redirect = |block: &mut Block| *block = destinations[block.index()];
    for data in function.blocks.values_mut() {
        data.successors.iter_mut().for_each(|edge| redirect(&mut edge.to));
        data.landing_pad.iter_mut().for_each(redirect);
    }
    function.tables.values_mut().flatten().for_each(redirect);
    function.labels.values_mut().flatten().for_each(redirect);
}

/// Replaces each jump to a short block that ends in a computed goto by a copy of that block.
fn copy_dispatches(function: &mut Function, frame: &Frame) {
    let Some(label) = function.labels.values().flatten().next().copied() else { return };
    let is_dispatch = |&block: &Block| {
        function.terminator(block).is(Traits::INDIRECT)
            && function.blocks[block].successors.iter().any(|edge| edge.to == label)
    };
    let Some(mut dispatch) = function.blocks.keys().find(is_dispatch) else { return };
    let mut pending = Vec::new();
    function.find_predecessors();
    loop {
        let tail = function.blocks[dispatch].range();
        if tail.len() <= DISPATCH_COPY_LIMIT && frame.presence[dispatch] != Presence::Created {
            for block in function.blocks[dispatch].predecessors.clone() {
                if function.terminator(block).opcode == Opcode::JUMP
                    && function.blocks[block].landing_pad.is_none()
                {
                    replace_jump(function, block, dispatch);
                    pending.push(block);
                }
            }
            // Its edges stay, for they keep the handlers reachable, but its code is never run.
            let is_copied = |block: &Block| {
                function.terminator(*block).is(Traits::INDIRECT)
                    && function.blocks[*block].successors.len() == 1
            };
            // Every handler comes here, so the search of all labels is the last test.
            if dispatch != Block::ENTRY
                && function.blocks[dispatch].predecessors.iter().all(is_copied)
                && !function.labels.values().any(|&label| label == Some(dispatch))
            {
                function
                    .replace_insts(dispatch, [Inst::new(Opcode::UNREACHABLE, Traits::INDIRECT, 0)]);
            }
        }
        match pending.pop() {
            Some(next) => dispatch = next,
            None => return,
        }
    }
}

/// Puts the instructions of `tail` in place of the jump that ends `block`. The edge to `tail`
/// stays, standing for all those that leave it.
fn replace_jump(function: &mut Function, block: Block, tail: Block) {
    let mut insts = function.insts(block).to_vec();
    insts.pop();
    for index in function.blocks[tail].range() {
        let inst = function.code.insts[index];
        insts.push(function.code.duplicate(&inst));
    }
    function.replace_insts(block, insts);
}
