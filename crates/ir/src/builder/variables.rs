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
//! which [`Variables::resolve`] replaces.

use cranelift_entity::PrimaryMap;
use rustc_hash::FxHashMap;

use super::resolver::Resolver;
use crate::analysis::{Cfg, Groups};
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
