//! Counts how often each edge is taken, for coverage and for profiles.
//!
//! Only the edges outside a spanning tree get a counter, since the others follow from those: what
//! flows into a block flows out of it. The tree has the edges that are likely to be hottest.
//!
//! ```text
//! b0: branch c, b1, b2          b0: branch c, b1, b3
//! b1: jump b2             =>    b1: counters[0] += 1; jump b2
//! b2: return                    b3: counters[1] += 1; jump b2
//! ```

pub mod graph;
pub mod runtime;
pub mod tree;

use keel_ir::{
    Access, AliasClass, AtomicOp, Block, Cursor, Function, Module, Op, Ordering, Symbol, Type,
    Value,
};
use rustc_hash::FxHashSet;

use self::graph::{Graph, Site};
use crate::edit::insert_at;

pub const COUNTER: Type = Type::I64;
/// Keeps the counters' class when modules are linked.
const ALIAS_KEY: u64 = u64::from_be_bytes(*b"counters");

/// Counts belong to a function only if all of these agree.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key {
    pub name: u32,
    /// What else the meaning of the counters rests on.
    pub context: u32,
    pub graph: u32,
}

impl Key {
    pub fn words(self) -> [u32; 3] {
        [self.name, self.context, self.graph]
    }
}

/// Gives each function of a unit its own number, which is nearly always a hash of its name alone.
#[derive(Default)]
pub struct Names(FxHashSet<u32>);

impl Names {
    pub fn number(&mut self, name: &str) -> u32 {
        let mut number = crc32fast::hash(name.as_bytes());
        while !self.0.insert(number) {
            number = number.wrapping_add(1);
        }
        number
    }
}

/// The counters of a unit's arcs, which lie in one array.
pub struct Counters {
    pub symbol: Symbol,
    /// No access of the program's own can reach them.
    class: AliasClass,
    is_atomic: bool,
    used_bytes: i64,
}

impl Counters {
    pub fn declare(module: &mut Module, is_atomic: bool) -> Counters {
        let (symbol, class) = (module.declare_anonymous(), module.add_alias_class(AliasClass::ANY));
        module.set_alias_key(class, ALIAS_KEY);
        Counters { symbol, class, is_atomic, used_bytes: 0 }
    }

    /// Gives the next counters to the arcs of a function.
    pub fn add(&mut self, function: &mut Function, graph: &Graph) {
        let base = function.symbol_address(self.symbol);
        for arc in graph.counted_arcs() {
            for &site in &arc.sites {
                at_site(function, site, |cursor| {
                    let counter = cursor.offset(base, self.used_bytes);
                    self.increment(cursor, counter);
                });
            }
            self.used_bytes += i64::from(COUNTER.bytes());
        }
    }

    fn increment(&self, cursor: &mut Cursor<'_>, counter: Value) {
        let one = cursor.int(COUNTER, 1);
        if self.is_atomic {
            cursor.atomic_update(AtomicOp::Add, counter, one, Ordering::Relaxed);
        } else {
            let mut access = Access::of(COUNTER);
            access.class = self.class;
            let old = cursor.load(COUNTER, counter, access);
            let new = cursor.binary(Op::Add, old, one);
            cursor.store(counter, new, access);
        }
    }
}

fn at_site(function: &mut Function, site: Site, add: impl FnOnce(&mut Cursor<'_>)) {
    let (block, is_first) = match site {
        Site::Start => (Block::ENTRY, true),
        Site::End(block) => (block, false),
        Site::Edge(block, _) if function.terminator(block).op == Op::Jump => (block, false),
        // No block can be put on such an edge, but nothing else leads to its target.
        Site::Edge(block, index) if function.terminator(block).op == Op::IndirectJump => {
            (function[block].edges[index].target, true)
        }
        Site::Edge(block, index) => (function.split_edge(block, index), false),
    };
    let (position, location) = match is_first {
        true => (0, Default::default()),
        false => (function[block].nodes.len(), function.location(function[block].terminator)),
    };
    insert_at(function, (block, position), location, add);
}
