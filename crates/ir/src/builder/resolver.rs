//! Finds the value that each read of a variable sees, and adds the block parameters that it takes.
//!
//! A variable's *sites* are the blocks that write it and the merges on their iterated dominance
//! frontier. A read sees the nearest site above it in the dominator tree, and a merge gets its
//! parameter only once a read needs it. So a variable costs no more for living long, and one that
//! lives briefly is spared the merges outside its live range.

use cranelift_entity::EntityRef;

use crate::analysis::{Cfg, Dominators, Groups};
use crate::{Block, Function, Type, Value, Variable};

/// A live range is followed for this many blocks, and for [`LIVE_BLOCKS_PER_READ`] more for each
/// read. A longer one rules out too few merges to be worth the walk.
const LIVE_BLOCKS: usize = 128;
const LIVE_BLOCKS_PER_READ: usize = 8;

/// What is known of one block, for the variable named in it; stale entries count as empty.
#[derive(Clone, Copy)]
struct BlockState {
    variable: Option<Variable>,
    live_in: bool,
    /// Whether different values may meet here.
    is_merge: bool,
    param: Value,
    /// The last value that the block writes.
    written: Value,
}

impl BlockState {
    const EMPTY: BlockState = BlockState {
        variable: None,
        live_in: false,
        is_merge: false,
        param: Value::NONE,
        written: Value::NONE,
    };
}

pub(super) struct Resolver<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    variable: Option<Variable>,
    states: Vec<BlockState>,
    /// The blocks that the variable is live into.
    live: Vec<Block>,
    sites: Vec<Block>,
    nearest_site: NearestSite,
    /// The merges whose new parameter has no arguments yet.
    unfinished: Vec<Block>,
    pub params: Vec<(Variable, Value)>,
}

impl<'a> Resolver<'a> {
    pub fn new(function: &'a mut Function, cfg: &'a Cfg) -> Resolver<'a> {
        Resolver {
            function,
            cfg,
            dominators: cfg.dominators(),
            variable: None,
            states: Vec::new(),
            live: Vec::new(),
            sites: Vec::new(),
            nearest_site: NearestSite::default(),
            unfinished: Vec::new(),
            params: Vec::new(),
        }
    }

    pub fn resolve_variable(
        &mut self,
        variable: Variable,
        ty: Type,
        writes: impl Iterator<Item = (Block, Value)> + Clone,
        reads: &[Value],
    ) {
        if reads.is_empty() || self.resolve_single_write(writes.clone(), reads) {
            return;
        }
        self.variable = Some(variable);
        self.states.resize(self.function.block_count(), BlockState::EMPTY);
        self.sites.clear();
        for (block, value) in writes {
            self.state(block).written = value;
            self.sites.push(block);
        }
        match self.cfg.frontiers() {
            Some(frontiers) => self.add_merges_on(frontiers, reads),
            None => self.add_every_live_merge(reads),
        }
        self.nearest_site.rebuild(self.dominators, &mut self.sites);
        for &read in reads {
            let value = self.value_at_start(self.function.block_of(read), ty);
            self.function.replace(read, value);
        }
        while let Some(merge) = self.unfinished.pop() {
            for predecessor in self.cfg.predecessors(merge) {
                let value = self.value_at_end(predecessor.block, ty);
                predecessor.edge_in_mut(self.function).args.push(value);
            }
        }
    }

    /// Most variables are written once, above all their reads.
    fn resolve_single_write(
        &mut self,
        mut writes: impl Iterator<Item = (Block, Value)>,
        reads: &[Value],
    ) -> bool {
        let (Some((writer, value)), None) = (writes.next(), writes.next()) else { return false };
        let is_below = |&read: &Value| {
            self.dominators.strictly_dominates(writer, self.function.block_of(read))
        };
        let all_below = reads.iter().all(is_below);
        if all_below {
            reads.iter().for_each(|&read| self.function.replace(read, value));
        }
        all_below
    }

    #[inline]
    fn state(&mut self, block: Block) -> &mut BlockState {
        let state = &mut self.states[block.index()];
        if state.variable != self.variable {
            *state = BlockState { variable: self.variable, ..BlockState::EMPTY };
        }
        state
    }

    /// Whether the whole live range was found within `most` blocks.
    fn mark_live_range(&mut self, reads: &[Value], most: usize) -> bool {
        self.live.clear();
        for &read in reads {
            let block = self.function.block_of(read);
            self.state(block).live_in = true;
            self.live.push(block);
        }
        for next in 0..most {
            let Some(&block) = self.live.get(next) else { return true };
            let predecessors = self.cfg.predecessors(block);
            if predecessors.len() > most {
                break;
            }
            for predecessor in predecessors {
                let state = self.state(predecessor.block);
                if !state.live_in && state.written == Value::NONE {
                    state.live_in = true;
                    self.live.push(predecessor.block);
                }
            }
        }
        false
    }

    fn add_merges_on(&mut self, frontiers: &Groups<Block, Block>, reads: &[Value]) {
        let is_marked =
            self.mark_live_range(reads, LIVE_BLOCKS + LIVE_BLOCKS_PER_READ * reads.len());
        let mut next = 0;
        while let Some(&site) = self.sites.get(next) {
            next += 1;
            for &merge in frontiers.get(site) {
                let state = self.state(merge);
                if (state.live_in || !is_marked) && !std::mem::replace(&mut state.is_merge, true) {
                    self.sites.push(merge);
                }
            }
        }
    }

    /// Without frontiers, some parameters get the same value on all edges. The simplifier drops those.
    fn add_every_live_merge(&mut self, reads: &[Value]) {
        self.mark_live_range(reads, usize::MAX);
        for next in 0..self.live.len() {
            let block = self.live[next];
            if self.cfg.predecessors(block).len() > 1 {
                self.state(block).is_merge = true;
                self.sites.push(block);
            }
        }
    }

    fn value_at_start(&mut self, block: Block, ty: Type) -> Value {
        if self.state(block).is_merge {
            return self.param_of(block, ty);
        }
        match self.dominators.parent(block) {
            Some(parent) => self.value_at_end(parent, ty),
            None => self.function.undefined(ty),
        }
    }

    fn value_at_end(&mut self, block: Block, ty: Type) -> Value {
        let Some(site) = self.nearest_site.of(self.dominators, block) else {
            return self.function.undefined(ty);
        };
        match self.state(site).written {
            Value::NONE => self.param_of(site, ty),
            written => written,
        }
    }

    fn param_of(&mut self, merge: Block, ty: Type) -> Value {
        if self.state(merge).param == Value::NONE {
            let param = self.function.add_param(merge, ty);
            self.state(merge).param = param;
            self.params.extend(self.variable.map(|variable| (variable, param)));
            self.unfinished.push(merge);
        }
        self.state(merge).param
    }
}

/// For any block, the lowest of some sites that dominates it.
#[derive(Default)]
struct NearestSite {
    /// Ascending places in the dominator tree's preorder, each with the answer from there on.
    stretches: Vec<(u32, Option<Block>)>,
    open: Vec<Block>,
}

impl NearestSite {
    fn rebuild(&mut self, dominators: &Dominators, sites: &mut [Block]) {
        sites.sort_unstable_by_key(|&site| dominators.subtree(site).start);
        self.stretches.clear();
        for &site in &*sites {
            let start = dominators.subtree(site).start;
            self.close_before(dominators, start);
            self.stretches.push((start, Some(site)));
            self.open.push(site);
        }
        self.close_before(dominators, u32::MAX);
    }

    fn close_before(&mut self, dominators: &Dominators, place: u32) {
        while let Some(site) = self.open.pop_if(|site| dominators.subtree(*site).end <= place) {
            self.stretches.push((dominators.subtree(site).end, self.open.last().copied()));
        }
    }

    fn of(&self, dominators: &Dominators, block: Block) -> Option<Block> {
        let place = dominators.subtree(block).start;
        let after = self.stretches.partition_point(|&(start, _)| start <= place);
        self.stretches[..after].last()?.1
    }
}
