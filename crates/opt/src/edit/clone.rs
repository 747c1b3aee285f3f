//! Copies blocks within a function, and repairs SSA form afterwards.
//!
//! A pass makes any number of copies, points edges at them, and calls [`Cloner::repair`] once.
//! Until then, code outside a copy still names the originals. A copy must not itself be copied.

use keel_ir::analysis::Cfg;
use keel_ir::{Block, Function, Op, RestrictScope, Type, Value, Variable, Variables};
use rustc_hash::FxHashMap;

use super::rename::Renaming;

#[derive(Default)]
pub struct Cloner {
    /// Each original value with one of its copies, in the order in which they were made.
    copies: Vec<(Value, Value)>,
    values: FxHashMap<Value, Value>,
    blocks: FxHashMap<Block, Block>,
}

impl Cloner {
    /// Whether a block may exist twice.
    pub fn can_copy(function: &Function, block: Block) -> bool {
        let is_unique = |value: Value| match function[value].op {
            Op::IndirectJump | Op::CheckUnwind | Op::LandingPad | Op::InlineAsm => true,
            // It could be true in one copy, whose path then joins others with other values.
            Op::IsConstant => true,
            Op::Call => function[value].flags().contains(keel_ir::Flags::RETURNS_TWICE),
            _ => false,
        };
        !function.nodes_and_terminator(block).any(is_unique)
    }

    /// Copies a region, given in reverse postorder, that is entered only at its first block. Edges
    /// inside the region lead to the copies, except those back to the first block. Returns the
    /// copies in the same order; nothing leads to them yet.
    pub fn copy_region(&mut self, function: &mut Function, region: &[Block]) -> Vec<Block> {
        self.values.clear();
        self.blocks.clear();
        let size = |&block: &Block| function[block].params.len() + function[block].nodes.len();
        let size = region.iter().map(size).sum();
        self.values.reserve(size);
        self.copies.reserve(size);
        let copies: Vec<Block> = region.iter().map(|_| function.add_block()).collect();
        self.blocks.extend(region.iter().copied().zip(copies.iter().copied()).skip(1));
        for (&block, &copy) in region.iter().zip(&copies) {
            let mut data = function[block].clone();
            for value in data.params.iter_mut().chain(&mut data.nodes).chain([&mut data.terminator])
            {
                *value = self.copy_node(function, *value, copy);
            }
            for edge in &mut data.edges {
                edge.target = self.blocks.get(&edge.target).copied().unwrap_or(edge.target);
                edge.args.iter_mut().for_each(|arg| *arg = self.copy_of(*arg));
            }
            function[copy] = data;
        }
        copies
    }

    /// Copies the block that an edge leads to, for that edge alone.
    pub fn copy_for_edge(&mut self, function: &mut Function, source: Block, index: usize) -> Block {
        let copy = self.copy_region(function, &[function[source].edges[index].target])[0];
        function[source].edges[index].target = copy;
        function[copy].forget_loop();
        copy
    }

    fn copy_node(&mut self, function: &mut Function, original: Value, block: Block) -> Value {
        let mut node = function.duplicate_node(original);
        if matches!(node.op, Op::Load | Op::Store) {
            // An inlined callee's `restrict` holds for one call, and a copy may be another call.
            let mut access = node.access();
            if function.location(original).inlined_at.is_some() {
                access.scope = RestrictScope::default();
            }
            node = node.with_access(access);
        }
        let copy = function.create(block, node, function.location(original));
        function
            .operands_mut(copy)
            .iter_mut()
            .for_each(|operand| *operand = self.copy_of(*operand));
        if node.ty != Type::Void {
            self.values.insert(original, copy);
            self.copies.push((original, copy));
        }
        copy
    }

    /// Records that a value which the caller has made stands for `original` on another path.
    pub fn note_copy(&mut self, original: Value, copy: Value) {
        self.copies.push((original, copy));
    }

    fn copy_of(&self, value: Value) -> Value {
        self.values.get(&value).copied().unwrap_or(value)
    }

    /// Makes each use of an original outside its block see whichever copy reaches it.
    pub fn repair(self, function: &mut Function) {
        if self.copies.is_empty() {
            return;
        }
        let mut uses = vec![Use::NotCopied; function.value_count()];
        for &(original, _) in &self.copies {
            uses[original.as_u32() as usize] = Use::OnlyInItsBlock;
        }
        let mut repair =
            Repair { uses, variables: Variables::with_capacity(2 * self.copies.len()) };
        let cfg = Cfg::of(function);
        for &block in cfg.order() {
            for position in 0..function[block].nodes.len() {
                function.map_operands(function[block].nodes[position], |function, used| {
                    repair.read(function, used, block)
                });
            }
            function.map_operands(function[block].terminator, |function, used| {
                repair.read(function, used, block)
            });
            function.map_edge_args(block, |function, used| repair.read(function, used, block));
        }
        for &(original, copy) in &self.copies {
            if let Use::Elsewhere(variable) = repair.uses[original.as_u32() as usize] {
                repair.variables.write(variable, function.block_of(original), original);
                repair.variables.write(variable, function.block_of(copy), copy);
            }
        }
        let renaming = function.bindings.are_kept().then(|| {
            let variable_of = |original: Value| match repair.uses[original.as_u32() as usize] {
                Use::Elsewhere(variable) => variable,
                _ => repair.variables.declare(Type::I64),
            };
            Renaming::new(function, &cfg, &self.copies, variable_of)
        });
        let params = repair.variables.resolve(function, &cfg);
        if let Some(renaming) = renaming {
            renaming.apply(function, &cfg, &params);
        }
        function.apply_replacements(cfg.order());
    }
}

#[derive(Clone, Copy)]
enum Use {
    NotCopied,
    OnlyInItsBlock,
    Elsewhere(Variable),
}

struct Repair {
    uses: Vec<Use>,
    variables: Variables,
}

impl Repair {
    #[inline]
    fn read(&mut self, function: &mut Function, used: Value, block: Block) -> Value {
        let state = &mut self.uses[used.as_u32() as usize];
        let variable = match *state {
            Use::NotCopied => return used,
            _ if function.block_of(used) == block => return used,
            Use::OnlyInItsBlock => self.variables.declare(function.ty(used)),
            Use::Elsewhere(variable) => variable,
        };
        *state = Use::Elsewhere(variable);
        self.variables.read(function, variable, block)
    }
}
