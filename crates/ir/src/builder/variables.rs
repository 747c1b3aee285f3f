//! Turns mutable variables into SSA form. The builder, scalar replacement and the repair after
//! cloning all use this one routine.
//!
//! ```text
//! b0: x = 1; branch c, b1, b2        b0: branch c, b1, b2(1)
//! b1: x = 2; jump b2            =>   b1: jump b2(2)
//! b2: return x                       b2(x): return x
//! ```
//!
//! A read that follows a write in its block is answered at once. Any other gets a placeholder,
//! which [`Variables::resolve`] replaces. Parameters go on the iterated dominance frontier of the
//! writes, and only where the variable is live, so a variable costs what its live range spans.

use cranelift_entity::{EntityRef, PrimaryMap};
use rustc_hash::FxHashMap;

use crate::analysis::{Cfg, Dominators, Groups};
use crate::{Block, Function, Location, Node, Op, Type, Value, Variable};

#[derive(Debug, Default)]
pub struct Variables {
    types: PrimaryMap<Variable, Type>,
    /// The value at the point that each block has been built up to.
    latest: FxHashMap<(Variable, Block), Latest>,
    /// Each block that writes a variable, once.
    writes: Vec<(Variable, Block)>,
    /// The placeholders for variables' values at the starts of blocks.
    reads: Vec<(Variable, Value)>,
}

#[derive(Clone, Copy, Debug)]
struct Latest {
    value: Value,
    written: bool,
}

impl Variables {
    /// With room for about so many reads and writes.
    pub fn with_capacity(accesses: usize) -> Variables {
        Variables {
            types: PrimaryMap::with_capacity(accesses),
            latest: FxHashMap::with_capacity_and_hasher(accesses, Default::default()),
            writes: Vec::with_capacity(accesses),
            reads: Vec::with_capacity(accesses),
        }
    }

    pub fn declare(&mut self, ty: Type) -> Variable {
        self.types.push(ty)
    }

    pub(super) fn ty(&self, variable: Variable) -> Option<Type> {
        self.types.get(variable).copied()
    }

    /// Reads and writes of one block must come in the order in which they run.
    pub fn read(&mut self, function: &mut Function, variable: Variable, block: Block) -> Value {
        let placeholder = || {
            let node = Node::new(Op::Param, self.types[variable], &[]);
            let value = function.create(block, node, Location::default());
            self.reads.push((variable, value));
            Latest { value, written: false }
        };
        self.latest.entry((variable, block)).or_insert_with(placeholder).value
    }

    pub fn write(&mut self, variable: Variable, block: Block, value: Value) {
        let before = self.latest.insert((variable, block), Latest { value, written: true });
        if !before.is_some_and(|before| before.written) {
            self.writes.push((variable, block));
        }
    }

    /// Adds the block parameters that are needed, and replaces each placeholder. The caller ends
    /// with [`Function::apply_replacements`]. Gives those parameters.
    pub fn resolve(self, function: &mut Function, cfg: &Cfg) -> Vec<(Variable, Value)> {
        let reachable_writes = self.writes.iter().filter(|&&(_, block)| cfg.is_reachable(block));
        let writes = Groups::collect(self.types.len(), reachable_writes.copied());
        let reachable_reads =
            self.reads.iter().filter(|&&(_, read)| cfg.is_reachable(function.block_of(read)));
        let reads = Groups::collect(self.types.len(), reachable_reads.copied());
        let mut resolver = Resolver::new(function, cfg);
        for (variable, &ty) in &self.types {
            let final_value = |&block: &Block| (block, self.latest[&(variable, block)].value);
            resolver.resolve_variable(
                variable,
                ty,
                writes.get(variable).iter().map(final_value),
                reads.get(variable),
            );
        }
        resolver.params
    }
}

/// What is known of one block, for the variable named in it; stale entries count as empty.
#[derive(Clone, Copy)]
struct BlockState {
    variable: Option<Variable>,
    live_in: bool,
    on_frontier: bool,
    at_start: Value,
    /// The last value that the block writes.
    written: Value,
}

impl BlockState {
    const EMPTY: BlockState = BlockState {
        variable: None,
        live_in: false,
        on_frontier: false,
        at_start: Value::NONE,
        written: Value::NONE,
    };
}

struct Resolver<'a> {
    function: &'a mut Function,
    cfg: &'a Cfg,
    dominators: &'a Dominators,
    frontiers: Option<Groups<Block, Block>>,
    variable: Option<Variable>,
    states: Vec<BlockState>,
    worklist: Vec<Block>,
    merges: Vec<Block>,
    params: Vec<(Variable, Value)>,
}

impl<'a> Resolver<'a> {
    fn new(function: &'a mut Function, cfg: &'a Cfg) -> Resolver<'a> {
        let (states, worklist, merges) = (Vec::new(), Vec::new(), Vec::new());
        Resolver {
            function,
            cfg,
            dominators: cfg.dominators(),
            frontiers: None,
            variable: None,
            states,
            worklist,
            merges,
            params: Vec::new(),
        }
    }

    fn resolve_variable(
        &mut self,
        variable: Variable,
        ty: Type,
        writes: impl ExactSizeIterator<Item = (Block, Value)> + Clone,
        reads: &[Value],
    ) {
        if reads.is_empty() || self.resolve_single_write(writes.clone(), reads) {
            return;
        }
        self.variable = Some(variable);
        self.states.resize(self.function.block_count(), BlockState::EMPTY);
        for (block, value) in writes.clone() {
            self.state(block).written = value;
        }
        self.mark_live_range(reads);
        self.worklist.extend(writes.map(|(block, _)| block));
        self.add_params(ty);
        while let Some(merge) = self.merges.pop() {
            for predecessor in self.cfg.predecessors(merge) {
                let value = self.value_at_end(predecessor.block, ty);
                self.function[predecessor.block].edges[predecessor.edge()].args.push(value);
            }
        }
        for &read in reads {
            let value = self.value_at_start(self.function.block_of(read), ty);
            self.function.replace(read, value);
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

    fn mark_live_range(&mut self, reads: &[Value]) {
        for &read in reads {
            let block = self.function.block_of(read);
            self.state(block).live_in = true;
            self.worklist.push(block);
        }
        while let Some(block) = self.worklist.pop() {
            for predecessor in self.cfg.predecessors(block) {
                let state = self.state(predecessor.block);
                if !state.live_in && state.written == Value::NONE {
                    state.live_in = true;
                    self.worklist.push(predecessor.block);
                }
            }
        }
    }

    /// Starts from the writing blocks in the worklist.
    fn add_params(&mut self, ty: Type) {
        let frontiers = self
            .frontiers
            .take()
            .or_else(|| self.dominators.frontiers(self.cfg, usize::MAX))
            .expect("there is no limit");
        while let Some(block) = self.worklist.pop() {
            for &merge in frontiers.get(block) {
                let state = self.state(merge);
                if state.live_in && !std::mem::replace(&mut state.on_frontier, true) {
                    let param = self.function.add_param(merge, ty);
                    self.state(merge).at_start = param;
                    self.params.extend(self.variable.map(|variable| (variable, param)));
                    self.merges.push(merge);
                    self.worklist.push(merge);
                }
            }
        }
        self.frontiers = Some(frontiers);
    }

    fn value_at_end(&mut self, block: Block, ty: Type) -> Value {
        match self.state(block).written {
            Value::NONE => self.value_at_start(block, ty),
            written => written,
        }
    }

    /// Climbs the dominator tree to the nearest parameter or write, and notes the answer on the way.
    fn value_at_start(&mut self, mut block: Block, ty: Type) -> Value {
        let value = loop {
            if self.state(block).at_start != Value::NONE {
                break self.state(block).at_start;
            }
            self.worklist.push(block);
            let Some(parent) = self.dominators.parent(block) else {
                break self.function.undefined(ty);
            };
            if self.state(parent).written != Value::NONE {
                break self.state(parent).written;
            }
            block = parent;
        };
        while let Some(passed) = self.worklist.pop() {
            self.state(passed).at_start = value;
        }
        value
    }
}
